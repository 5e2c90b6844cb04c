"""`ctrlgen score`."""

import csv
import json
import re
from pathlib import Path

import pytest

GOOD, BAD = "the red cat sleeps.", "the red cat sleep."


@pytest.fixture
def score(cli, toy_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(f"id,line,fluency\n007,{GOOD},=1+1\n008,{BAD},Я\n", "cp1251")
    return lambda *args: cli("score", "--model", toy_folder, *args)


def test_json_has_an_object_a_row_as_python_gives_it(score, lm):
    specs = ["include=sleeps", "pos=DET,..."]
    status, out, err = score(
        "in.csv", "--encoding=cp1251", "--json", *(f"--control={s}" for s in specs)
    )
    good, bad = map(json.loads, out.splitlines())
    assert status == 0 and good["fluency"] > bad["fluency"]
    expected = lm.score(BAD, specs)[0].to_dict()
    assert bad == expected | {"place": "line 3", "fields": {"id": "008", "fluency": "Я"}}
    assert "column 'line'" in err and err.endswith("1 met every control, and 1 missed.\n")


def test_plain_output_is_a_line_a_row(score):
    Path("in.txt").write_text(f"{GOOD}\n\n{BAD}\x1b[2J\n{GOOD}\n")
    rows = [
        line.split("\t") for line in score("in.txt", "--control=include=sleeps")[1].splitlines()
    ]
    assert [row[1:] for row in rows] == [["met", GOOD], ["missed", rf"{BAD}\x1b[2J"], ["met", GOOD]]
    assert float(rows[0][0]) > float(rows[1][0])


def test_a_table_comes_back_with_its_scores_and_replaces_nothing(score):
    command = ["in.csv", "--column=line", "--encoding=cp1251", "--control=include=sleeps"]
    assert score(*command, "--out=out.csv")[:2] == (0, "")
    header, good, bad = csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert header == ["id", "line", "fluency", "fluency_2", "satisfied", "missed"]
    assert good[:3] + good[4:] == ["007", GOOD, "'=1+1", "true", ""]
    assert bad[4:] == ["false", "include=sleeps"] and float(good[3]) > float(bad[3])
    assert "exists" in score(*command, "--out=out.csv")[2]
    assert "the file that is read" in score(*command, "--out=in.csv", "--overwrite")[2]
    for name, flags in {"out.jsonl": ["--json"], "out.txt": []}.items():
        score(*command, f"--out={name}")
        assert Path(name).read_text() == score(*command, *flags)[1]


def test_all_bad_rows_are_listed_and_nothing_is_scored(score):
    texts = [GOOD, "", {"a": 1}, "the old cat sings. " * 5]
    Path("in.jsonl").write_text("".join(json.dumps({"id": 1, "text": t}) + "\n" for t in texts))
    status, out, err = score("in.jsonl", "--control=pos=DET,...")
    assert (status, out) == (2, "") and re.findall(r"line (\d)", err) == ["2", "3", "4"]


def test_a_terminal_sees_the_least_likely_word_marked(score, terminal):
    Path("in.txt").write_text("two red cats at school sleeps often.\nthe \x1b[2J cat\n")
    _, out, _ = score("in.txt", "--control=include=red")
    assert "✓ two red cats at school \x1b[4;31msleeps\x1b[0m often.\n" in out
    assert "\x1b[2J" not in out
