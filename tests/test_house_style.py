"""The `house-style` task: its checker, its inputs, and both of its rows with a scripted writer."""

import csv
import gzip
import hashlib
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from stand_in_server import reply

from ctrlgen.eval import readings
from ctrlgen.eval.benchmarks.house_style import DAMAGED, STYLE, Case
from ctrlgen.eval.data import MissingDataError
from ctrlgen.eval.harness.page import publish
from ctrlgen.eval.harness.task import Options
from ctrlgen.eval.pages import everyday
from ctrlgen.eval.tasks import documents
from ctrlgen.writers.entailment import Inference

SOURCE = "The cat **just** sleeps\n> at [home](u) with `very`."
MENDED = "The cat sleeps\n> at [home](u) with `very`."
DOCUMENT = f"# Just é\n\n> The dog sings. {SOURCE} It sings.\n\n```\njust\n```\n\n[b]: v\n"
CASE = Case(DOCUMENT, start := DOCUMENT.index(SOURCE), start + len(SOURCE))


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("Adjust every `very` [link](just) at https://example.org/just.", True),
        ("It **Leverages** this.", False),
        ("Run it in order\n> to win.", False),
        ("See [just this](u).", False),
        ("word " * 24 + "- `a b c`.", True),
        ("word " * 25 + "`a`.", False),
        ("word " * 20 + "end. Next " + "word " * 20, True),
        ("word " * 20 + "e.g. Next " + "word " * 20, False),
    ],
)
def test_the_style_is_asked_of_the_prose(text, holds):
    assert CASE.is_in_style(text) == holds


@pytest.mark.parametrize(
    "answer",
    [
        *("", SOURCE, DAMAGED),
        *(MENDED.replace(*pair) for pair in [("(u)", "(w)"), ("`very`", "`a`"), ("\n", "\n>\n")]),
        MENDED.replace("[home](u)", "home"),
        MENDED.replace("cat", "[cat][b]"),
    ],
)
def test_an_answer_must_mend_the_style_and_keep_links_and_code(answer):
    assert CASE.is_mended_by(MENDED) and not CASE.is_mended_by(answer)
    assert CASE.is_intact(answer) == (answer in ("", SOURCE))


def test_a_changed_byte_outside_the_sentence_is_found():
    new = DOCUMENT.replace(SOURCE, MENDED)
    assert (CASE.answer_in(new), CASE.answer_in(DOCUMENT)) == (MENDED, "")
    for damaged in (new.replace("é", "e"), new.rstrip(), new.replace("[b]:", "[c]:"), ""):
        assert CASE.answer_in(damaged) == DAMAGED


def test_the_baseline_is_told_to_edit_or_to_split():
    long = "The cat sleeps " * 9
    edit, split = (documents.target(c).instruction.brief for c in (CASE, Case(long, 0, len(long))))
    assert (edit.job, edit.source) == ("edit", SOURCE.replace("\n> ", " "))
    assert split.job == "split" and edit.requirements == (*split.requirements, documents.KEEP)
    assert "in order to" in split.requirements[0] and "25 words" in split.requirements[1]


def test_another_version_of_a_package_is_not_read(tmp_path, monkeypatch):
    (tmp_path / "test").mkdir()
    (tmp_path / "test" / "documents.txt").write_text("rich==0.0.1\n")
    monkeypatch.setattr(documents, "FOLDER", tmp_path)
    with pytest.raises(MissingDataError, match=r"rich==0\.0\.1 .* pip install --no-deps"):
        list(documents.readmes("test"))


def test_the_inputs_are_those_that_saved_rows_count_by():
    """If the splitter comes to give other sentences, the rows must be generated again."""
    try:
        test, tuning = ([t.data for t in documents.targets(half)] for half in ("test", "tuning"))
    except MissingDataError as error:
        pytest.skip(str(error))
    shared = {case.document for case in test} & {case.document for case in tuning}
    digest = hashlib.sha256(repr([case.sentence for case in test]).encode()).hexdigest()[:12]
    assert (len(test), len(tuning), len(shared), digest) == (100, 30, 0, "17749b885fd4")


def test_both_rows_are_generated_checked_and_read(toy_folder, server, tmp_path, monkeypatch):
    credulous = SimpleNamespace(infer=lambda *_: Inference(1, 0, 0))
    monkeypatch.setattr("ctrlgen.writers.fidelity.load_entailment", lambda _: credulous)
    monkeypatch.setattr(readings, "FILED", tmp_path / "filed.tsv")
    monkeypatch.setattr(readings, "UNREAD", tmp_path / "unread.tsv")
    assert [*documents.sentences_in(DOCUMENT).items()][1] == (CASE, 2)
    target = documents.target(CASE)
    task = replace(documents.TASK, targets=lambda: [target], model=str(toy_folder), teacher=None)
    monkeypatch.setattr(documents, "TASK", task)

    def row(name, draft):
        server.script[:] = [reply(draft)] * 5000
        flags = {"tasks": task.name, "rows": name, "writer": server.name}
        options = Options("everyday", runs=tmp_path, out=tmp_path, **flags)
        page = everyday.page(options)
        page = page._replace(rows=[r for r in page.rows if r.task.name == task.name])
        figures = publish(page, options)[-1].figures
        return {name: figure.value for name, figure in figures.items() if figure.known}

    def saved(name):
        path = tmp_path / f"generations/everyday/house-style.{name}.json.gz"
        return json.loads(gzip.decompress(path.read_bytes()))["generations"][0]["text"]

    ours = row("ours", "The cat sleeps at home with `X`.")
    assert saved("ours") == MENDED and ours["met"] == ours["no other byte changed"] == 1
    with readings.UNREAD.open(encoding="utf-8") as file:
        sheet = [*csv.DictReader(file, delimiter="\t")]
    assert {(r["question"], r["text"]) for r in sheet} == {
        (question, MENDED.replace("\n> ", " ")) for question in ("usable", "wrong")
    }
    assert all(part in sheet[0]["context"] for part in (*target.quoted, *STYLE))
    (tmp_path / "answers").write_text("\n".join(f"{r['id']} yes" for r in sheet))
    readings.file_answers([tmp_path / "answers"])
    assert row("none", "")["usable, of those met"] == 1

    copied = row("prompted", target.quoted[0])
    assert saved("prompted") == "⟨1⟩" and copied["met"] == copied["met and usable"] == 0
    assert "just" not in readings.UNREAD.read_text("utf-8")
