"""`generate --requests --out`: from a sheet of requests to the same sheet with texts."""

import csv
import json
import re
import shlex
import signal
import sys
from pathlib import Path

import openpyxl
import pytest

from ctrlgen import InputError
from ctrlgen.files.export import check_fits, write_table
from ctrlgen.files.journal import Journal

SHEET = "id,size,text,length\n007,5,café,tall\n008,7, =1+1,\n009,4,,-3\n"


def rows_of(path):
    if path.suffix == ".xlsx":
        return [[cell or "" for cell in row] for row in openpyxl.load_workbook(path).active.values]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.fixture
def run(cli, toy_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(SHEET, "utf-8")
    command = ["generate", "--model", toy_folder, "--requests=in.csv", "--preset=fast"]
    return lambda *args: cli(*command, "--column=size=length", *args)


@pytest.fixture
def killed(run, monkeypatch):
    """A run to out.csv, stopped after its first row."""
    add = Journal.add

    def add_and_die(journal, *args):
        add(journal, *args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", add_and_die)
        assert run("--out=out.csv")[0] == 130
    return Path("out.csv.unfinished")


def test_a_run_does_not_continue_with_a_changed_word_list(run, monkeypatch):
    Path("words.txt").write_text("the two cat at home sleep often")
    add = Journal.add
    monkeypatch.setattr(
        Journal, "add", lambda *args: add(*args) or signal.raise_signal(signal.SIGINT)
    )
    assert run("--out=out.csv", "--control=wordlist=words.txt")[0] == 130
    Path("words.txt").write_text("the two dog at home sleep often")
    status, _, err = run("--out=out.csv", "--control=wordlist=words.txt")
    assert status == 2 and "differs in its controls' files" in err


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_the_sheet_comes_back_with_its_texts(run, name):
    status, out, err = run("--out", name, "--control=exclude=badly", "--seed=0")
    header, *rows = rows_of(Path(name))
    assert (status, out) == (0, "") and not Path(f"{name}.unfinished").exists()
    assert header == ["id", "size", "text", "length", "text_2", "satisfied"]
    formula = " =1+1" if name == "out.xlsx" else "' =1+1"
    kept = [["007", "5", "café", "tall"], ["008", "7", formula, ""], ["009", "4", "", "-3"]]
    assert [row[:4] for row in rows] == kept and {row[5] for row in rows} == {"true"}
    assert [row[4] for row in rows] == run("--control=exclude=badly", "--seed=0")[1].splitlines()
    assert "not used as controls: id, text, length" in err
    assert err.splitlines()[-1] == f"Wrote 3 texts to {name}: 3 met every control, and 0 missed."


def test_json_carries_the_other_columns_and_files_match_stdout(run):
    _, out, _ = run("--json", "--seed=0", "--out=out.jsonl")
    first = json.loads(out.splitlines()[0])
    assert first["fields"] == {"id": "007", "text": "café", "length": "tall"}
    assert (first["place"], len(first["tokens"])) == ("line 2", 5)
    assert Path("out.jsonl").read_text() == out
    run("--seed=0", "--out=out.txt")
    assert Path("out.txt").read_text() == run("--seed=0")[1]


def test_a_row_that_falls_short_keeps_its_place(run):
    hopeless = ["--control=infill=two cats ___", "--control=pos=ADV,...", "--steps=2"]
    status, _, err = run(*hopeless, "--strict", "--out=out.csv")
    assert status == 1 and "line 3: only 0 of 1" in err and "3 more were asked for" in err
    assert [row[-2:] for row in rows_of(Path("out.csv"))[1:]] == [["", "false"]] * 3


def test_every_bad_row_is_listed_before_anything_is_written(run):
    Path("in.csv").write_text('id,size\n"a\nb",5\nc,many\nd,\ne,5,6\nf,999\ng,4\n')
    status, out, err = run("--out=out.csv")
    assert (status, out) == (2, "") and [path.name for path in Path().iterdir()] == ["in.csv"]
    assert re.findall(r"in.csv, line (\d)", err) == ["4", "5", "6", "7"]


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--out=mine.csv"], "pass --overwrite"),
        (["--out=in.csv", "--overwrite"], "the file that is read"),
        (["--out=out.pdf"], "must end in"),
        (["--out=mine.csv/out.csv"], "cannot write"),
        ([f"--out={'x' * 250}.csv"], "too long"),
        (["--column=sizes=length"], "Did you mean size"),
        (["--column=size=lenght"], "Did you mean length"),
        (["--column=size"], "COLUMN=CONTROL"),
        (["--out=out.csv", "-n0"], "from 1 up"),
    ],
)
def test_a_bad_flag_changes_nothing(run, args, complaint):
    Path("mine.csv").write_text("mine")
    status, out, err = run(*args)
    assert (status, out) == (2, "") and complaint in err
    assert {p.name: p.read_text("utf-8") for p in Path().iterdir()} == {
        "in.csv": SHEET,
        "mine.csv": "mine",
    }


def test_a_killed_run_continues_as_if_unbroken(run, killed):
    seed = json.loads(killed.read_text().splitlines()[0])["seed"]
    with killed.open("a") as file:
        file.write('{"request": 1, "sam')
    status, out, err = run("--out=out.csv", "--json")
    assert status == 0 and "Continuing after 1 row" in err and "Wrote 3 texts" in err
    assert [json.loads(line)["request"] for line in out.splitlines()] == [1, 2]
    resumed = Path("out.csv").read_bytes()
    assert run("--out=out.csv", "--overwrite", "--seed", seed)[0] == 0
    assert Path("out.csv").read_bytes() == resumed


def test_another_job_neither_continues_nor_destroys_it(run, killed):
    kept = killed.read_bytes()
    assert "its seed" in run("--out=out.csv", f"--seed={2**32}")[2]
    assert "its settings" in run("--out=out.csv", "-n2", "--overwrite")[2]
    Path("in.csv").write_text(SHEET.replace("008", "010"), "utf-8")
    assert "its input" in run("--out=out.csv")[2]
    assert killed.read_bytes() == kept


def test_a_terminal_sees_the_time_left(run, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = re.sub(r"\x1b\[[\d;?]*\w", "", run("--out=out.csv")[2])
    assert "0/3" in shown and "3/3 0:00:00 left" in shown


def test_no_cell_can_run_as_a_formula(tmp_path):
    running = ["=A1", "+A1", "-1+A1", "@SUM(A1)", "\t=A1", "\n=A1"]
    harmless = ["-5", "+2.5", "-", "a=b", "007", "é"]
    for name in ("a.csv", "a.tsv", "a.xlsx"):
        write_table(tmp_path / name, running, [harmless])
    for name in ("a.csv", "a.tsv"):
        assert rows_of(tmp_path / name) == [[f"'{cell}" for cell in running], harmless]
        assert (tmp_path / name).read_bytes().startswith(b"\xef\xbb\xbf")
    assert rows_of(tmp_path / "a.xlsx") == [running, harmless]
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}


def test_a_workbook_holds_control_characters_and_cuts_nothing_short(tmp_path):
    write_table(tmp_path / "a.xlsx", ["a"], [["\x1b[1m"]])
    assert openpyxl.utils.escape.unescape(rows_of(tmp_path / "a.xlsx")[1][0]) == "\x1b[1m"
    with pytest.raises(InputError, match="32,767 characters"):
        check_fits(tmp_path / "a.xlsx", [["x" * 40_000]])


def test_the_manuals_commands_run(cli, tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "spreadsheets.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Path("venues.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1], "utf-8")
    commands = [shlex.split(line) for line in re.findall(r"(?m)^ctrlgen (.*)", page)]
    assert [cli(*args, "--preset=fast", "--steps=8")[0] for args in commands] == [0, 0]
    assert [row[0] for row in rows_of(Path("blurbs.xlsx"))] == ["id", "007", "008"]
