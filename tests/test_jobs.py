"""What protects a job: its lock, its side file across versions, and a model for each request."""

import csv
import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import pytest
import toy

from ctrlgen import InputError
from ctrlgen.files.journal import Journal
from ctrlgen.files.lock import locked

HOLD = """
import sys, pathlib
from ctrlgen.files.lock import locked
with locked(pathlib.Path(sys.argv[1]), inside=len(sys.argv) > 2):
    print("held", flush=True)
    input()
"""
REFUSAL = "another run is writing"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With two side files in format 1, each stopped after one row, and their inputs."""
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "journals/1", tmp_path / "work"))


@contextmanager
def another_run(*args):
    """A process that holds a lock until it is killed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD, *args], **pipes) as process:
        try:
            assert process.stdout.readline().strip() == b"held"
            yield
        finally:
            process.kill()


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def rows_of(name):
    return list(csv.reader(Path(name).read_text("utf-8-sig").splitlines()))


def released_command(suffix):
    return [
        *["generate", "--model=e2e", "--preset=fast", f"--requests=requests.{suffix}"],
        *["--column=size=length", "--control=wordlist=words.txt", f"--out=out.{suffix}"],
    ]


def test_a_second_run_is_refused_and_a_killed_one_blocks_nothing(cli, shipped):
    with another_run("out.csv"):
        before = files()
        for command in (released_command("csv"), ["score", "words.txt", "--out=out.csv"]):
            status, _, err = cli(*command, "--overwrite")
            assert status == 2 and f"{REFUSAL} out.csv" in err and files() == before
    status, _, err = cli(*released_command("csv"))
    assert status == 0 and "Continuing after 1 row" in err and not list(Path().glob(".*"))


def test_a_job_holds_its_lock_while_it_writes(cli, shipped, monkeypatch):
    add, refusals = Journal.add, []

    def add_beside_a_rival(*args):
        add(*args)
        with (
            pytest.raises(InputError, match=REFUSAL) as refusal,
            locked(Path("out.csv").absolute()),
        ):
            pass
        refusals.append(refusal)

    monkeypatch.setattr(Journal, "add", add_beside_a_rival)
    assert cli(*released_command("csv"))[0] == 0 and len(refusals) == 2


def test_training_is_refused_where_another_run_writes(cli, toy_folder):
    Path("corpus.txt").write_text("\n".join(map(" ".join, toy.corpus(40))))
    shutil.copytree(toy_folder, "mine")
    train = ["train", "corpus.txt", "--recipe=small", "--out=new", "--minutes=1e-6"]
    control = ["train-control", "tone", "corpus.txt", "--model=mine"]
    with another_run("new", "inside"), another_run("mine/tone"):
        before = files()
        for command in (train, [*control, "--out=new"], control):
            status, _, err = cli(*command)
            assert status == 2 and REFUSAL in err and files() == before
        other = cli("train-control", "mood", "corpus.txt", "--model=mine")[2]
        assert "unknown column 'mood'" in other  # which is found after its own lock is taken
    assert cli(*train)[0] == 0 and not list(Path("new").glob(".*"))


def test_a_refused_run_leaves_no_folder(cli):
    assert cli("train", "missing.txt", "--recipe=small", "--out=a/b")[0] == 2
    assert not Path("a").exists()


def test_a_side_file_of_format_1_is_continued(cli, shipped):
    job, row = map(json.loads, Path("out.csv.unfinished").read_text().splitlines())
    assert cli(*released_command("csv"))[0] == 0
    continued = rows_of("out.csv")
    assert continued[1] == ["007", "5", row["samples"][0]["text"], "true"]
    cli(*released_command("csv"), "--overwrite", "--seed", job["seed"])
    assert len(continued) == 4 and continued[2:] == rows_of("out.csv")[2:]


def test_its_rows_are_saved_if_the_workbook_is_now_read_differently(cli, shipped):
    row = json.loads(Path("out.xlsx.unfinished").read_text().splitlines()[1])
    Path("out.earlier.csv").write_text("mine")
    status, _, err = cli(*released_command("xlsx"))
    assert status == 0 and "Saved its 1 text to out.earlier-2.csv" in err
    assert rows_of("out.earlier-2.csv") == [
        ["id", "off", "place", "text", "satisfied"],
        ["007", "0.25", "row 2", row["samples"][0]["text"], "true"],
    ]
    assert Path("out.earlier.csv").read_text() == "mine"
    assert all(cell.value for cell in openpyxl.load_workbook("out.xlsx").active["D"])


def test_other_flags_neither_continue_nor_replace_it(cli, shipped):
    before = files()
    status, _, err = cli(*released_command("csv"), "--control=exclude=red")
    assert status == 2 and "differs in its controls." in err and files() == before


def test_a_side_file_of_a_later_format_is_left_alone(cli, shipped):
    path = Path("out.csv.unfinished")
    path.write_text(later := path.read_text().replace("{", '{"format_version": 99, ', 1))
    assert "newer ctrlgen" in cli(*released_command("csv"))[2] and path.read_text() == later


def test_each_row_has_its_own_model_and_the_job_resumes(cli, shipped, adapted, lm, monkeypatch):
    Path("mixed.csv").write_text("length,semantic\n5,\n,place:home\n6,\n")
    command, add = ["generate", "--requests=mixed.csv", "--seed=0", "--out=mixed.txt"], Journal.add

    def add_and_stop(*args):
        add(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", add_and_stop)
        assert cli(*command)[0] == 130
    assert "differs in its model" in cli(*command, "--model=e2e")[2]
    assert "Continuing after 1 row" in cli(*command)[2]
    first, third = adapted.stream({0: "length=5", 2: "length=6"}, seed=0)
    (second,) = lm.stream({1: "semantic=place:home"}, seed=0)
    assert Path("mixed.txt").read_text().splitlines() == [first.text, second.text, third.text]
