"""`ctrlgen play` as a user meets it: a real server, in a real browser."""

import re
import shlex
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit

import pytest
from browsing import add, box, choose, chromium, needs_chromium, press, serving
from playwright.sync_api import expect

pytestmark = needs_chromium

TYPED = "<img/src=x>${7*7}{{value}}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    (folder / "notes.txt").write_text("private")
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def address(browser, folder):
    """A page is left open and writing, which Ctrl-C must not wait for."""
    with serving(folder, "--model=e2e") as with_key:
        page, address = browser.new_page(), with_key.partition("?")[0]
        assert page.request.get(address).status == 403
        assert page.goto(with_key).url == address
        yield address
        page.goto(address)
        start_a_long_run(page)


@pytest.fixture
def page(browser, address):
    """It may ask no other host for anything, and nothing that it asks for may be refused."""
    page, problems = browser.new_page(), []
    page.on("request", lambda r: r.url.startswith(address) or problems.append(r.url))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(address)
    yield page
    page.close()
    assert problems == []


def start_a_long_run(page):
    add(page, "pos")
    box(page, "Samples").fill("10")
    choose(page, "Preset", "paper")
    press(page, "Write")
    expect(page.locator(".forming .step").first).to_be_visible()


def test_examples_give_samples_and_a_command_that_repeats_them(page, cli):
    expect(add(page, "words")).to_have_value("8-12")
    add(page, "chars")
    expect(page.locator("#rows .about").last).to_contain_text("-90 for at most 90")
    add(page, "include")
    press(page, "Remove chars")
    add(page, "exclude", "pub")  # a new row goes last, even after one was removed
    expect(page.locator("#rows .name")).to_have_text(["prompt", "words", "include", "exclude"])
    expect(page.locator("#rows .about").nth(1)).to_contain_text("number of words")
    press(page, "Write")
    expect(page.locator(".sample")).to_have_count(3)
    first = page.locator(".sample").first
    words = re.compile(r"^✓ met words=8-12 \(it has \d+\)$")
    verdicts = [words, "✓ met include=by the river", "✓ met exclude=pub"]
    expect(first.locator(".verdicts li")).to_have_text(verdicts)
    first.get_by_text("Step by step").click()
    assert len(set(first.locator(".step").all_inner_texts())) > 1

    copy = page.get_by_role("button", name="Copy")
    assert min(copy.bounding_box()[side] for side in ("width", "height")) >= 24  # WCAG's least
    copy.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    expect(box(page, "The same from a terminal")).to_have_text(copied)
    program, *words = shlex.split(copied)
    texts = page.locator(".sample .text").all_inner_texts()
    assert program == "ctrlgen" and cli(*words)[1].splitlines() == texts


def test_it_opens_on_a_prompt_and_an_example_replaces_the_form(page):
    expect(box(page, "prompt")).to_have_value("")
    press(page, "Shorten")
    expect(page.locator("#rows .name")).to_have_text(["rewrite", "chars"])
    box(page, "rewrite").fill("The Mill is a pub.")
    press(page, "Write")
    expect(page.locator(".verdicts").first).to_contain_text("chars=-50 (it has 18)")


def test_bad_input_shows_its_message_as_text_and_the_page_goes_on(page, cli):
    length = add(page, "length", TYPED)
    press(page, "Write")
    message = cli("generate", "--model=e2e", f"--control=length={TYPED}")[2]
    expect(page.locator("#results .error")).to_have_text(message)

    length.fill("5-40")
    add(page, "infill", f"The {TYPED} is ___").press("Enter")
    expect(page.locator(".sample .text").first).to_contain_text(TYPED)
    assert page.locator("#results img").count() == 0


def test_a_model_that_cannot_load_says_why_and_another_can_be_chosen(page):
    words = add(page, "words", "6")
    choose(page, "Model", "english")  # its backbone is a download, and the tests are offline
    expect(page.locator("#menu .error:visible")).to_contain_text("Hugging Face")
    choose(page, "Model", "e2e")
    expect(page.locator("#menu .menu")).to_be_visible()
    words.press("Enter")
    expect(page.locator(".verdicts").first).to_contain_text("✓ met words=6")


def test_a_word_list_does_not_wait_for_standard_input(page):
    add(page, "wordlist", "-").press("Enter")
    expect(page.locator("#results .error")).to_contain_text("this has 0")


def test_a_run_can_be_stopped_and_a_rewrite_shows_what_changed(page):
    start_a_long_run(page)
    press(page, "Stop")
    expect(page.locator("#results")).to_have_text("Stopped.")

    press(page, "Remove pos")
    press(page, "Remove prompt")
    expect(page.locator(".control:visible")).to_have_count(0)
    box(page, "Samples").fill("1")
    choose(page, "Preset", "default")
    add(page, "rewrite", "The Eagle is a cheap pub.")
    add(page, "exclude", "cheap").press("Enter")
    expect(page.locator(".sample del").filter(has_text="cheap")).to_be_visible()


def test_a_bad_number_is_refused_in_the_pages_words_and_stays_as_typed(page):
    expect(page.locator("#menu .menu")).to_be_visible()
    for label, bad, good in (("Samples", "25", "2"), ("Seed", "x", "7")):
        box(page, label).fill(bad)
        press(page, "Write")
        expect(page.locator("#results .error")).to_contain_text(f"{label} must be a whole number")
        expect(box(page, label)).to_have_value(bad)
        box(page, label).fill(good)
    box(page, "Seed").press("Enter")
    expect(page.locator(".sample")).to_have_count(2)
    expect(page.locator(".command")).to_contain_text("-n 2 --seed 7")


def test_a_box_grows_with_its_text_and_shrinks_again(page):
    text = add(page, "rewrite", "Short.")
    one_line = text.bounding_box()["height"]
    text.fill("The Eagle is a cheap pub by the river. " * 8)
    assert text.bounding_box()["height"] > 2 * one_line
    assert text.evaluate("box => box.scrollHeight <= box.clientHeight")
    text.fill("Short.")
    assert text.bounding_box()["height"] == one_line


def test_notes_reach_the_page_in_every_run(page):
    add(page, "span", "2,4,PP::X")
    choose(page, "Preset", "fast")
    for n in (1, 2):
        box(page, "Samples").fill(str(n))
        press(page, "Write")
        expect(page.locator(".sample")).to_have_count(n)
        expect(page.locator("#results .notice")).to_contain_text("so it is taken as PP")


def test_write_during_a_run_replaces_it(page):
    add(page, "length")  # its gradient passes through the denoiser, so the run outlasts the typing
    start_a_long_run(page)
    press(page, "Remove length")
    press(page, "Remove pos")
    box(page, "Samples").fill("1")
    choose(page, "Preset", "fast")
    words = add(page, "words")
    expect(page.locator(".forming").first).to_be_visible()
    for count in ("7", "6", "5"):
        words.fill(count)
        words.press("Enter")
    expect(page.locator(".verdicts")).to_contain_text(["words=5"])
    expect(page.locator(".command")).to_contain_text("words=5")
    press(page, "Stop")  # with nothing to stop, the samples stay
    choose(page, "Model", "english")  # once this has an answer, Stop has had one too
    expect(page.locator("#menu .error:visible")).to_be_visible()
    expect(page.locator(".sample")).to_have_count(1)


def test_stop_ends_only_its_own_tabs_run_and_another_tab_waits_its_turn(page, browser, address):
    with browser.new_page() as other:
        other.goto(address)
        add(page, "words", "5")
        start_a_long_run(other)
        press(page, "Write")
        expect(page.locator("#results")).to_contain_text("Waiting for an earlier run")
        press(page, "Stop")
        expect(page.locator("#results")).to_have_text("Stopped.")
        step = other.locator(".forming .step").first
        shown = step.inner_html()
        other.wait_for_function(
            "old => (document.querySelector('.forming .step')?.innerHTML ?? old) !== old", arg=shown
        )
        press(page, "Write")
    expect(page.locator(".sample")).to_have_count(3)


def test_a_restart_is_reported_and_the_form_survives_it(browser, folder):
    with browser.new_page() as page:
        with serving(folder, "--model=e2e") as address:
            page.goto(address)
            add(page, "include", "café\n<b>")
            box(page, "Seed").fill("42")
            page.reload()
            expect(box(page, "include")).to_have_value("café\n<b>")
            box(page, "include").fill("pub")
            start_a_long_run(page)
        expect(page.locator("#disconnected")).to_be_visible()
        expect(page.locator(".forming:visible")).to_have_count(0)

        with serving(folder, "--model=e2e", f"--port={urlsplit(address).port}") as address:
            page.goto(address)
            expect(page.locator("#rows .name")).to_have_text(["prompt", "include", "pos"])
            expect(box(page, "Samples")).to_have_value("10")
            press(page, "Write")
            expect(page.locator(".command")).to_contain_text("--model e2e --control include=pub")
            expect(page.locator(".command")).to_contain_text("-n 10 --seed 42 --preset paper")
            expect(page.locator("#disconnected")).to_be_hidden()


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


def test_a_control_takes_a_scope_and_lines_are_shown_as_lines(page):
    add(page, "lines", "2")
    add(page, "words", "4")
    page.locator("#rows select").last.select_option(label="each sentence or line")
    page.reload()
    expect(page.locator("#rows .name")).to_have_text(["prompt", "lines", "words"])
    press(page, "Write")
    expect(page.locator(".sample").first).to_contain_text("✓ met each:words=4")
    text = page.locator(".sample .text").first.inner_text()
    assert [len(line.split()) for line in text.splitlines()] == [4, 4]
