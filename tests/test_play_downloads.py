"""A model's first download, as the page shows it. The Hub is a stand-in on loopback."""

import json
import shutil
from pathlib import Path

import pytest
from browsing import add, choose, chromium, needs_chromium, press, serving
from playwright.sync_api import expect
from stand_in_hub import StandInHub

from ctrlgen.files.locate import SHIPPED

pytestmark = needs_chromium

TINY = Path(__file__).parent / "formats" / "2" / "adapted"
MODELS = ("english", "refused", "hanging", "endless")  # each has a backbone of its own to download


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with StandInHub(tmp_path_factory.mktemp("cache")) as hub:
        yield hub


@pytest.fixture(scope="module")
def shipped(hub, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shipped")
    shutil.copytree(SHIPPED / "e2e", folder / "e2e")
    for name in MODELS:
        path = shutil.copytree(TINY / "bundle", folder / name) / "config.json"
        config = json.loads(path.read_text())
        commit = hub.publish(f"owner/{name}", TINY / "backbone")
        backbone = {"name": f"owner/{name}", "revision": commit, "megabytes": 12}
        config["denoiser"]["backbone"] = backbone
        path.write_text(json.dumps(config))
    shutil.copy(SHIPPED / "english" / "harm.safetensors", folder / "english")
    return folder


@pytest.fixture(scope="module")
def page(hub, shipped):
    """At the end a download is left hanging, which Ctrl-C must not wait for."""
    env = hub.environment() | {
        "HF_HUB_DOWNLOAD_TIMEOUT": "600",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    }
    with (
        chromium() as browser,
        serving(shipped, "--model=e2e", env=env, shipped=shipped) as address,
    ):
        page = browser.new_page()
        page.goto(address)
        add(page, "words", "4")
        choose(page, "Preset", "fast")
        yield page
        start_a_download(page, hub, "endless")


def start_a_download(page, hub, model):
    hub.release()
    hub.hold("model.safetensors")
    choose(page, "Model", model)
    expect(page.locator("#menu")).to_contain_text(f"Downloading owner/{model} (12 MB)")
    assert hub.holding.wait(60)


def expect_samples(page, model):
    expect(page.locator(".command")).to_contain_text(f"--model {model}")
    expect(page.locator(".sample .met")).to_have_count(3)
    expect(page.locator("#menu .menu")).to_be_visible()


def test_a_download_is_announced_and_a_run_waits_for_it(page, hub):
    start_a_download(page, hub, "english")
    press(page, "Write")
    expect(page.locator("#results")).to_have_text("Waiting for the model to load…")
    hub.release()
    expect_samples(page, "english")


def test_a_failed_download_says_why_and_write_tries_again(page, hub):
    hub.refuse(403)
    choose(page, "Model", "refused")
    expect(page.locator("#menu .error:visible")).to_contain_text("cannot download owner/refused")
    press(page, "Write")
    expect(page.locator("#results .error")).to_contain_text("403")
    hub.release()
    press(page, "Write")
    expect_samples(page, "refused")


def test_while_a_download_hangs_stop_works_and_so_does_another_model(page, hub):
    start_a_download(page, hub, "hanging")
    press(page, "Write")
    expect(page.locator("#results")).to_have_text("Waiting for the model to load…")
    press(page, "Stop")
    expect(page.locator("#results")).to_have_text("Stopped.")

    choose(page, "Model", "e2e")
    press(page, "Write")
    expect_samples(page, "e2e")

    hub.release()  # the download went on, so it is not started again
    choose(page, "Model", "hanging")
    expect(page.locator("#menu")).to_contain_text("Downloading owner/hanging")
    expect(page.locator("#menu .menu")).to_be_visible()
    assert sum("/api/models/owner/hanging/tree" in path for path in hub.asked) == 1
