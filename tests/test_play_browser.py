"""`ctrlgen play` as a user meets it: a real server, in a real browser."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

PATIENCE = 90_000  # milliseconds, for a busy machine
TYPED = "<img/src=x>${7*7}{{value}}"
# The command line, which reports and refuses any attempt to reach another machine.
WATCHED = """
import sys
from ctrlgen.cli.main import main

def refuse(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print(event, args, file=sys.stderr)
        raise OSError(event)

sys.addaudithook(refuse)
sys.exit(main())
"""


@contextmanager
def serving(folder):
    """The page's address. Ctrl-C must end it with nothing more to say."""
    switches = ("SHARE", "ANALYTICS_ENABLED", "SSR_MODE", "VIBE_MODE", "MCP_SERVER")
    env = {f"GRADIO_{name}": "True" for name in switches}
    env |= {"GRADIO_ALLOWED_PATHS": str(folder), "GRADIO_ROOT_PATH": "/elsewhere"}
    command = [sys.executable, "-c", WATCHED, "play", "--model=e2e", "--port=0"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=folder, env=os.environ | env, text=True, **pipes) as server:
        try:
            greeting = server.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/\?key=\S+", greeting)
            assert address, greeting
            yield address[0]
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=60)[0], server.returncode) == ("", 130)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    (folder / "notes.txt").write_text("private")
    return folder


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE)
        yield context
        browser.close()


@pytest.fixture(scope="module")
def address(browser, folder):
    """A page is left open and writing, which Ctrl-C must not wait for."""
    with serving(folder) as with_key:
        page, address = browser.new_page(), with_key.partition("?")[0]
        assert page.request.get(address).status == 403
        assert page.goto(with_key).url == address
        yield address
        page.goto(address)
        start_a_long_run(page)


@pytest.fixture
def page(browser, address):
    """It may ask no other host for anything, and nothing that it asks for may be refused."""
    page, faults = browser.new_page(), []
    page.on("request", lambda r: r.url.startswith(address) or faults.append(r.url))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    yield page
    page.close()
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def add(page, name, value=None):
    press(page, name)
    box = page.get_by_role("textbox", name=name, exact=True)
    expect(box).not_to_have_value("")
    if value is not None:
        box.fill(value)
    return box


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def start_a_long_run(page):
    add(page, "pos")
    choose(page, "Samples", "10")
    choose(page, "Preset", "paper")
    press(page, "Write")
    expect(page.locator(".forming .step").first).to_be_visible()


def test_examples_give_samples_and_a_command_that_repeats_them(page, cli):
    expect(add(page, "words")).to_have_value("8-12")
    add(page, "chars")
    add(page, "include")
    page.get_by_role("button", name="Remove").nth(1).click()
    expect(page.locator(".control:visible")).to_have_count(2)
    press(page, "Write")
    expect(page.locator(".sample")).to_have_count(3)
    first = page.locator(".sample").first
    verdicts = ["✓ met words=8-12", "✓ met include=by the river"]
    expect(first.locator(".verdicts li")).to_have_text(verdicts)
    first.get_by_text("Step by step").click()
    assert len(set(first.locator(".step").all_inner_texts())) > 1

    page.locator("#command").get_by_role("button", name="Copy").click()
    program, *words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    texts = page.locator(".sample .text").all_inner_texts()
    assert program == "ctrlgen" and cli(*words)[1].splitlines() == texts


def test_bad_input_shows_its_message_as_text_and_the_page_goes_on(page, cli):
    box = add(page, "length", TYPED)
    press(page, "Write")
    message = cli("generate", "--model=e2e", f"--control=length={TYPED}")[2]
    expect(page.locator("#results .fault")).to_have_text(message)

    box.fill("5-40")
    add(page, "infill", f"The {TYPED} is ___").press("Enter")
    expect(page.locator(".sample .text").first).to_contain_text(TYPED)
    assert page.locator("#results img").count() == 0


def test_a_model_that_cannot_load_says_why_and_another_can_be_chosen(page):
    box = add(page, "words", "6")
    choose(page, "Model", "english")  # its backbone is a download, and the tests are offline
    expect(page.locator(".fault")).to_contain_text("Hugging Face")
    choose(page, "Model", "e2e")
    expect(page.locator(".menu")).to_be_visible()
    box.press("Enter")
    expect(page.locator(".verdicts").first).to_have_text("✓ met words=6")


def test_a_word_list_does_not_wait_for_standard_input(page):
    add(page, "wordlist", "-").press("Enter")
    expect(page.locator("#results .fault")).to_contain_text("this has 0")


def test_a_run_can_be_stopped_and_a_rewrite_shows_what_changed(page):
    start_a_long_run(page)
    press(page, "Stop")
    expect(page.locator("#results")).to_have_text("Stopped.")

    press(page, "Remove")
    expect(page.locator(".control:visible")).to_have_count(0)
    choose(page, "Samples", "1")
    choose(page, "Preset", "default")
    add(page, "rewrite", "The Eagle is a cheap pub.")
    add(page, "exclude", "cheap").press("Enter")
    expect(page.locator(".sample del").filter(has_text="cheap")).to_be_visible()


def test_no_file_is_served_and_another_origin_gets_no_answer(browser, address, folder):
    assert browser.request.get(f"{address}gradio_api/file={folder}/notes.txt").status == 404

    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other, browser.new_page() as page:
        Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
        post = "url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{}'}).catch(String)"
        with page.expect_response(f"{address}gradio_api/queue/join") as answer:
            page.evaluate(post, f"{address}gradio_api/queue/join")
        assert answer.value.status == 403
