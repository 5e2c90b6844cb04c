"""The parts of `ctrlgen play` that need no browser."""

import shutil
import socket
import subprocess
import sys
import warnings
from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path

import mslex
import pytest
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from ctrlgen import Control, InputError
from ctrlgen.control import Verdict
from ctrlgen.errors import CtrlgenError
from ctrlgen.jobs.catalogue import Entry
from ctrlgen.play import views
from ctrlgen.play.command import Command
from ctrlgen.play.examples import EXAMPLES
from ctrlgen.play.form import read_samples, read_seed
from ctrlgen.play.guard import Guard
from ctrlgen.play.models import Models
from ctrlgen.play.runner import Run, Runner
from ctrlgen.play.tab import Tab
from ctrlgen.play.tasks import Task, collecting_notes
from ctrlgen.sampling import registry
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.terminal import print_note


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


def started(runner, models, command):
    model = models.get(command.model)
    return Tab(model, runner.start(command, model))


def finished(models, *specs, seed="3"):
    command = Command("e2e", list(specs), 2, read_seed(seed), "fast", "cpu")
    tab = started(Runner(), models, command)
    list(tab.watch())
    return command, tab.run


def test_the_page_imports_nothing_of_the_command_line():
    folder = Path(views.__file__).parent
    assert [path.name for path in folder.glob("*.py") if "ctrlgen.cli" in path.read_text()] == []


def test_a_wrong_model_is_refused_in_the_terminal():
    with pytest.raises(CtrlgenError, match="no model 'absent'"):
        Models("absent", "cpu")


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
    points = registry.installed() | {
        name: [EntryPoint(name, target, registry.GROUP)]
        for name, target in {"mood": f"{__name__}:Mood", "broken": "absent:Control"}.items()
    }
    monkeypatch.setattr(registry, "installed", lambda: points)
    model = Models("e2e", "cpu").get("e2e")
    entries = {entry.name: entry for entry in model.controls}
    assert '<button name="mood" value="calm"' in views.menu(model)
    summary = "How the text should feel."
    assert entries["mood"] == Entry("mood", "Feeling", summary, "", {"moods": ["calm", "cross"]})
    assert "cannot be imported" in entries["broken"].error
    assert [name for name, entry in entries.items() if entry.error] == ["broken"]
    assert all(entry.example or entry.choices for entry in entries.values() if not entry.error)


PLAIN = ["it's 100% & more | <less> ^ %PATH%", "DET,NUM,...", "$HOME; `x` * é! ‘a’ “b”", r"\d+\."]
AWKWARD = ['say "hi" & go', "C:\\my words\\"]
UNPRINTABLE = ["a\tb\x15'\\7 é\n! $x “y”"]


def lines(value, platform):
    command = Command("my models/a", [f"include={value}"], 2, 0)
    return command.words[1:], command.lines(platform)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("value", PLAIN + AWKWARD + UNPRINTABLE)
def test_bash_reads_the_command_back_word_for_word(value):
    words, typed = lines(value, "linux")
    script = f"ctrlgen() {{ printf '%s\\0' \"$@\"; }}; {typed['a terminal']}"
    read = subprocess.run(["bash", "-c", script], capture_output=True).stdout.decode()
    assert read.split("\0")[:-1] == words and typed["a terminal"].isprintable()


@pytest.mark.parametrize("value", PLAIN + AWKWARD)
def test_on_windows_the_command_is_quoted_for_command_prompt(value):
    words, typed = lines(value, "win32")
    assert mslex.split(typed["Command Prompt"], like_cmd=True)[1:] == words


@pytest.mark.parametrize(
    ("value", "shells", "quoted"),
    [
        ("A,B", ["PowerShell", "Command Prompt"], "'include=A,B'"),
        ("it's ‘$5’", ["PowerShell", "Command Prompt"], "'include=it''s ‘‘$5’’'"),
        ('a "b"', ["PowerShell 7.3 or later", "Command Prompt"], "'include=a \"b\"'"),
        ("$5\n", ["PowerShell"], '"include=`$5$([char]::ConvertFromUtf32(10))"'),
    ],
)
def test_on_windows_the_command_is_quoted_for_powershell(value, shells, quoted):
    _, typed = lines(value, "win32")
    line = f"ctrlgen generate --model 'my models/a' --control {quoted} -n 2 --seed 0"
    assert (list(typed), typed[shells[0]]) == (shells, line)


def test_the_command_gives_the_same_samples_when_the_seed_was_drawn(models, cli):
    command, run = finished(models, "words=8", "pos=DET,...", seed=" ")
    texts = [sample.text for sample in run.samples]
    assert len(texts) == 2 and cli(*command.words[1:])[1].splitlines() == texts


@pytest.mark.parametrize("seed", ["-1", "x", "--help", "1.5", "9" * 5000])
def test_a_bad_seed_is_refused_in_the_pages_own_words(seed):
    with pytest.raises(InputError, match=r"^Seed must be a whole number.*Leave it empty"):
        read_seed(seed)


@pytest.mark.parametrize("typed", ["", "0", "11", "2.5", "two"])
def test_a_bad_number_of_samples_is_refused(typed):
    with pytest.raises(InputError, match="Samples must be a whole number from 1 to 10"):
        read_samples(typed)


@pytest.mark.parametrize("specs", [["words=many"], ["words=3", "words=9"]])
def test_a_bad_control_gets_the_command_lines_message(models, cli, specs):
    command, run = finished(models, *specs)
    assert cli(*command.words[1:]) == (2, "", f"ctrlgen: {run.error}\n")


def test_a_contradiction_quotes_a_pattern_as_it_was_typed(models):
    _, run = finished(models, r"regex=The cat\.", "words=9")
    assert r"'regex=The cat\.'" in run.error


@pytest.mark.parametrize("leaves", [False, True])
def test_a_run_ends_when_it_is_stopped_or_no_longer_watched(models, leaves):
    runner, long = Runner(), Command("e2e", ["pos=DET,..."], 10, 0, "paper")
    first, waiting = started(runner, models, long), started(runner, models, long)
    frames = first.watch()
    next(results for _, results in frames if 'class="forming"' in results)
    waiting.stop()
    assert not first.run.stopped
    frames.close() if leaves else first.stop()
    last = started(runner, models, Command("e2e", [], 1, 0, "fast"))
    list(last.watch())
    assert last.run.samples and not first.run.samples and not waiting.run.steps
    assert "Stopped." in views.results(first.run)


def test_a_tasks_notes_go_to_it_and_progress_bars_to_the_terminal(capsys):
    def work():
        for _ in range(2):
            print_note("Downloading.")
            warnings.warn("a label\nwas changed", stacklevel=1)
        sys.stderr.write("\r50%")

    with collecting_notes():
        (task := Task()).perform(work)
        print_note("Not a task's.")
    assert task.notes == ["Downloading.", "Note: a label was changed."]
    assert capsys.readouterr().err == "\r50%Not a task's.\n"


def test_a_bug_ends_the_run_with_a_message(capfd):
    (run := Run()).perform(lambda: 1 / 0)
    assert run.done and "ZeroDivisionError" in views.results(run)
    assert "Traceback" in capfd.readouterr().err


def test_a_sample_shows_its_verdicts_and_changes_as_text(models):
    verdicts = [Verdict("a=<i>", True, True), Verdict("b=2", False, False)]
    sample = replace(finished(models)[1].samples[0], text="The <i> was hot.", controls=verdicts)
    html = views.results(Run(done=True, samples=[sample], source="The <i> was cold."))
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


@pytest.mark.parametrize("rows", EXAMPLES.values(), ids=EXAMPLES)
def test_a_ready_example_is_made_of_well_formed_controls(rows):
    for name, value in rows:
        assert parse_control(f"{name}={value}").name == name
