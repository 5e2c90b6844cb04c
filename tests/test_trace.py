"""Watching the model write: the replay page, and the live line on a terminal."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

TYPED = "</script><img/src=x>"


@pytest.fixture
def page(cli, toy_folder, tmp_path):
    path = tmp_path / "trace.html"
    controls = [f"--control=infill=two {TYPED} ___", "--control=pos=NUM,..."]
    status, out, _ = cli("generate", "--model", toy_folder, *controls, "-n2", "--trace", path)
    assert status == 0
    return path, out.splitlines()


def test_the_page_holds_the_samples_as_data_and_needs_no_other_file(page):
    path, texts = page
    html = path.read_text("utf-8")
    samples = json.loads(re.search(r'application/json">(.*?)</script>', html)[1])
    assert [sample["text"] for sample in samples] == texts and TYPED in texts[0]
    assert samples[0]["marks"] == [{"1": "NUM"}]
    assert "<img" not in html and "http" not in html


def test_unasked_it_replaces_only_an_earlier_trace(cli, toy_folder, page):
    command = ["generate", "--model", toy_folder, "-n1", "--trace", page[0]]
    assert cli(*command)[0] == 0
    page[0].write_text("<p>My home page")
    assert cli(*command)[:2] == (2, "") and page[0].read_text() == "<p>My home page"
    assert cli(*command, "--overwrite")[0] == 0 and "My home" not in page[0].read_text("utf-8")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_draws_it_and_users_text_stays_text(page, tmp_path):
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --disable-quic --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    run = subprocess.run([*command, f"{page[0].as_uri()}#3"], capture_output=True, timeout=60)
    dom = run.stdout.decode()
    assert "step 3 of" in dom and '<div class="mark">NUM</div>' in dom
    assert "&lt;/script&gt;&lt;img/src=x&gt;" in dom and "<img" not in dom
    assert re.findall(r"[✓✗] (\w+)=[^<]*: log-probability", dom) == ["pos"]


def test_a_terminal_sees_the_sentence_form_and_a_mark_per_control(cli, toy_folder, monkeypatch):
    command = ["generate", "--model", toy_folder, "--control=length=5", "-n1", "--seed=0"]
    _, plain, _ = cli(*command)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, out, err = cli(*command)
    assert out == plain and "draft: " in err and "✓" in err
