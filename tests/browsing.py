"""Running `ctrlgen play`, and using its page in a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from ctrlgen.files.locate import SHIPPED

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

TIMEOUT = 90_000  # milliseconds, for a busy machine
# The command line, with its shipped models taken from a folder. It reports and refuses any
# connection, except to a stand-in Hub.
COMMAND_LINE = """
import os, pathlib, sys
from ctrlgen.files import locate
locate.SHIPPED = pathlib.Path(sys.argv.pop(1))
from ctrlgen.cli.main import main

def refuse(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host, port, *_ = args[1] if event == "socket.connect" else args
        if f"http://{host}:{port}" != os.environ.get("HF_ENDPOINT"):
            print(event, args, file=sys.__stderr__)
            raise OSError(event)

sys.addaudithook(refuse)
sys.exit(main())
"""


@contextmanager
def serving(folder, *flags, env=None, shipped=SHIPPED):
    """The page's address, with its key. Ctrl-C must end the server, which must print no more."""
    switches = ("SHARE", "ANALYTICS_ENABLED", "SSR_MODE", "VIBE_MODE", "MCP_SERVER")
    env = dict(env or os.environ) | {f"GRADIO_{name}": "True" for name in switches}
    env |= {"GRADIO_ALLOWED_PATHS": str(folder), "GRADIO_ROOT_PATH": "/elsewhere"}
    command = [sys.executable, "-c", COMMAND_LINE, shipped, "play", "--port=0", *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as server:
        try:
            greeting = server.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/\?key=\S+", greeting)
            assert address, greeting
            yield address[0]
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=60)[0], server.returncode) == ("", 130)
        finally:
            server.kill()


@contextmanager
def chromium():
    expect.set_options(timeout=TIMEOUT)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(TIMEOUT)
        yield context
        browser.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def box(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def add(page, name, value=None):
    press(page, name)
    added = box(page, name)
    expect(added).not_to_have_value("")
    if value is not None:
        added.fill(value)
    return added


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
