"""The parts of `ctrlgen play` that need no browser."""

import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import EntryPoint

import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from ctrlgen import Control, InputError
from ctrlgen.jobs.catalogue import Entry
from ctrlgen.play import views
from ctrlgen.play.command import Command, read_seed
from ctrlgen.play.guard import Guard
from ctrlgen.play.models import Models
from ctrlgen.play.runner import Progress, Runner
from ctrlgen.sampling import registry
from ctrlgen.sampling.sample import Verdict


class Mood(Control):
    """How the text should feel.

    Only the first line is shown.
    """

    purpose = "Feeling"

    @classmethod
    def choices(cls, bundle, name):
        return {"moods": ["calm", "cross"]}


@pytest.fixture(scope="module")
def models():
    return Models("e2e", "cpu")


def finished(models, *specs, seed="3", preset="fast"):
    command = Command("e2e", list(specs), 2, read_seed(seed), preset, "cpu")
    *_, progress = Runner(models).watch(command)
    return command, progress


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    status, _, err = cli("play")
    assert status == 2 and "`play` extra" in err


def test_a_port_that_is_taken_or_impossible_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = cli("play", "--port", port)
    assert status == 2 and f"port {port}" in err and "another --port" in err
    assert cli("play", "--port=70000")[::2] == (
        2,
        "ctrlgen: --port must be from 0 to 65535, not 70000.\n",
    )


def test_a_plugin_appears_by_itself_and_a_broken_one_harms_no_other(monkeypatch):
    points = registry._entry_points() | {
        name: [EntryPoint(name, target, registry.GROUP)]
        for name, target in {"mood": f"{__name__}:Mood", "broken": "absent:Control"}.items()
    }
    monkeypatch.setattr(registry, "_entry_points", lambda: points)
    entries = Models("e2e", "cpu").controls("e2e")
    summary = "How the text should feel."
    assert entries["mood"] == Entry("mood", "Feeling", summary, "", {"moods": ["calm", "cross"]})
    assert "cannot be imported" in entries["broken"].error
    assert [name for name, entry in entries.items() if entry.error] == ["broken"]
    assert all(entry.example or entry.choices for entry in entries.values() if not entry.error)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("value", ["""it's "$HOME"; `x` * \\ é!""", "a\tb\x15'\\7 é\n!"])
def test_a_shell_reads_the_command_back_word_for_word(value):
    command = Command("my models/a", [f"include={value}"], 2, 0)
    script = f"ctrlgen() {{ printf '%s\\0' \"$@\"; }}; {command}"
    read = subprocess.run(["bash", "-c", script], capture_output=True).stdout.decode()
    assert read.split("\0")[:-1] == command.words and str(command).isprintable()


def test_the_command_gives_the_same_samples_when_the_seed_was_drawn(models, cli):
    command, progress = finished(models, "words=8", "pos=DET,...", seed=" ")
    texts = [sample.text for sample in progress.samples]
    assert len(texts) == 2 and cli(*command.words)[1].splitlines() == texts


@pytest.mark.parametrize("seed", ["-1", "x", "--help", "1.5", "9" * 5000])
def test_a_bad_seed_is_refused_in_the_pages_own_words(seed):
    with pytest.raises(InputError, match=r"^Seed must be a whole number.*Leave it empty"):
        read_seed(seed)


@pytest.mark.parametrize("specs", [["words=many"], ["words=3", "words=9"]])
def test_a_bad_control_gets_the_command_lines_message(models, cli, specs):
    command, progress = finished(models, *specs)
    assert cli(*command.words) == (2, "", f"ctrlgen: {progress.fault}\n")


@pytest.mark.parametrize("leaves", [False, True])
def test_a_run_ends_when_it_is_stopped_or_no_longer_watched(models, leaves):
    runner = Runner(models)
    run = runner.watch(Command("e2e", ["pos=DET,..."], 10, 0, preset="paper"))
    progress = next(progress for progress in run if progress.steps)
    assert 'class="forming"' in views.results(progress)
    run.close() if leaves else runner.stop()
    *_, following = runner.watch(Command("e2e", [], 1, 0, preset="fast"))
    assert following.samples and "Stopped." in views.results(progress)


def test_a_sample_shows_its_verdicts_and_changes_as_text(models):
    verdicts = [Verdict("a=<i>", True, True), Verdict("b=2", False, False)]
    sample = replace(finished(models)[1].samples[0], text="The <i> was hot.", controls=verdicts)
    html = views.results(Progress(samples=[sample], source="The <i> was cold."))
    assert "<ins>hot</ins>" in html and "<del>cold</del>" in html and "<i>" not in html
    assert "✓ met</b> a=&lt;i&gt;" in html and "✗ probably missed</b> b=2" in html


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {}, 200),
        ("/", {"host": "localhost:9000", "sec-fetch-site": "none"}, 200),
        ("/gradio_api/queue/join", {"origin": "http://127.0.0.1:7860"}, 200),
        ("/gradio_api/queue/join", {"origin": "http://127.0.0.1:8000"}, 403),
        ("/gradio_api/queue/join", {"origin": "null"}, 403),
        ("/", {"host": "localhost.example:7860", "origin": "http://localhost.example:7860"}, 403),
        ("/config", {"sec-fetch-site": "same-site"}, 403),
        ("/gradio_api/file=notes.txt", {}, 404),
        ("/gradio_api/upload", {}, 404),
        ("/static/%2e%2e/notes.txt", {}, 404),
    ],
)
def test_the_guard_passes_only_the_pages_own_requests(path, headers, status):
    client = TestClient(guard := Guard(PlainTextResponse("page")), "http://127.0.0.1:7860")
    assert [client.get(way).status_code for way in (path, "/?key=é", "/?key=")] == [403] * 3
    assert client.get(f"/?key={guard.key}").text == "page"
    headers = headers | {"cookie": "=".join(*client.cookies.items())}
    response = client.get(path, headers=headers)
    assert (response.status_code, response.text == "page") == (status, status == 200)
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]
