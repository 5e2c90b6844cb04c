"""The tasks for the controls of meaning, and their blind reading, on made-up data."""

import csv
import json
import re
from dataclasses import replace

import pytest
from nltk.tokenize import PunktSentenceTokenizer

from ctrlgen import InputError
from ctrlgen.eval import readings
from ctrlgen.eval.generations import Generation
from ctrlgen.eval.harness.page import publish
from ctrlgen.eval.harness.task import Method, Options, Prepared, Row
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.methods.prompted import brief_of
from ctrlgen.eval.pages import everyday as everyday_page
from ctrlgen.eval.tasks import collie_paragraphs, compression, everyday, passages, webnlg
from ctrlgen.eval.tasks.typed import typed
from ctrlgen.text.tokens import Tokens

PARAGRAPH = "It isn't late. It rains at home! It was 1,521."


def allows(instruction, text):
    found = [re.fullmatch(pattern, text) for pattern in instruction.avoids]
    return all(re.fullmatch(pattern, text) for pattern in instruction.matches) and not any(found)


@pytest.mark.parametrize(
    ("spec", "right", "wrong"),
    [
        ("chars=-9", "Nine long", "Ten longer"),
        ("chars=4", "Four", "Two"),
        ("words=2-3", "Just two.", "One."),
        ("words=3-", "One two three four", "One two"),
        ("include=$50", "Save $50!", "Save $500!"),
        ("keywords=leaf,bus", "Leaves on buses.", "A busy leaf."),
        ("exclude=ping", "Keep typing.", "I pinged you."),
    ],
)
def test_the_masked_baseline_is_held_to_what_the_control_checks(spec, right, wrong):
    target = typed(["prompt=A sign", spec])
    assert [target.met(Tokens(text)) for text in (right, wrong)] == [True, False]
    assert [allows(target.instruction, text) for text in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    ("name", "job"),
    [("headlines", "prompt"), ("products", "facts"), ("careful-shortening", "shorten")],
)
def test_a_baseline_gets_the_brief_that_ctrlgen_would(adapted, name, job):
    target = typed(everyday.requests(name, "tuning")[0])
    brief = brief_of(target, adapted.bundle)
    assert brief.job == job and len(brief.requirements) == len(target.goals) > 0


@pytest.mark.parametrize("file", sorted(everyday.FOLDER.glob("*/*.jsonl")), ids=lambda p: p.stem)
def test_every_everyday_request_has_a_control_of_meaning(file):
    for specs in everyday.requests(file.stem, file.parent.name):
        assert len(typed(specs).goals) < len(specs)


def test_compression_is_held_to_its_references_length(tmp_path, monkeypatch):
    row = {"text": "Old Ann sold the red car.", "summaries": ["Ann sold the car ."]}
    (tmp_path / "rows").write_text(json.dumps(row))
    monkeypatch.setattr(compression, "data_file", lambda _: tmp_path / "rows")
    (free,), (held,) = (compression.targets("any", extractive) for extractive in (False, True))
    texts = ["Ann sold the car.", "Ann sold her car.", "Ann sold the red car."]
    assert [free.met(Tokens(text)) for text in texts] == [True, True, False]
    assert [held.met(Tokens(text)) for text in texts] == [True, False, False]
    assert [allows(held.instruction, text) for text in texts] == [True, False, False]
    scored = compression.token_f1(Outputs([free], [Generation(target=0, text="Ann sold her CAR")]))
    assert scored["token F1"].value == 0.75


def test_triples_become_fields():
    triples = [
        ("Hubei", "country", "China"),
        ("Nie_Haisheng", "birthPlace", "Hubei"),
        ("Nie_Haisheng", "birthDate", '"1964-10-03"'),
        ("Nie_Haisheng", "occupation", "Fighter_pilot"),
        ("Nie_Haisheng", "occupation", "Astronaut_(job)"),
    ]
    assert webnlg.fields(triples) == [
        ("name", "Nie Haisheng"),
        ("country of Hubei", "China"),
        ("birth place", "Hubei"),
        ("birth date", "3 October 1964"),
        ("occupation", "Fighter pilot"),
        ("occupation 2", "Astronaut"),
    ]


@pytest.mark.parametrize(
    ("task", "met", "missed"),
    [
        ("para01", "it", "He"),
        ("para02", [3, "the", "of", "be"], [3, "the", "of", "is"]),
        ("para02", [3, "the", "of", "be"], [2, "the", "of", "be"]),
        ("para03", [3, 3, 4], [3, 3, 3]),
        ("para04", [2, 3], [3, 4]),
        ("para05", [3, ["late", "Home", "1,521"]], [3, ["home", "late", "1,521"]]),
    ],
)
def test_collie_counts_sentences_and_their_words(task, met, missed, monkeypatch):
    monkeypatch.setattr(collie_paragraphs, "splitter", lambda: PunktSentenceTokenizer().tokenize)
    targets = [collie_paragraphs.target(task, asked) for asked in (met, missed)]
    assert [target.met(Tokens(PARAGRAPH)) for target in targets] == [True, False]


def test_a_page_is_read_blind_and_then_has_its_headline(tmp_path, monkeypatch, capsys):
    def saying(name, texts, kind):
        def write(batch, *_):
            return [Generation(target=i, text=texts[i], verdicts=[i != 3]) for i in batch]

        return Method(name, name, lambda *_: Prepared(write), kind)

    def page(**flags):
        options = Options("everyday", runs=tmp_path, out=tmp_path, **flags)
        publish(everyday_page.page(options)._replace(rows=rows, generated="all"), options)
        return (tmp_path / "everyday.md").read_text("utf-8")

    def sheet():
        with readings.UNREAD.open(encoding="utf-8") as file:
            return [*csv.DictReader(file, delimiter="\t")]

    monkeypatch.setattr(readings, "FILED", tmp_path / "filed.tsv")
    monkeypatch.setattr(readings, "UNREAD", tmp_path / "unread.tsv")
    targets = [typed([f"rewrite=Line {i}", "words=-2"]) for i in range(4)]
    tasks = [replace(job, targets=lambda: targets, teacher=None) for job in everyday.JOBS]
    first = saying("first", ["Good.", "Good but long.", "", "False."], "ours")
    second = saying("second", ["False."] * 4, "baseline")
    rows = [Row(task, method) for task in tasks for method in (first, second)]
    assert "| first | 50.0 (32–68) | – | – |" in page()
    assert len(sheet()) == 12 and not re.search("first|second", readings.UNREAD.read_text())

    answers = tmp_path / "answers.txt"
    answers.write_text("nonesuch yes\n")
    with pytest.raises(InputError, match="nonesuch"):
        readings.file_answers([answers])
    yes = {row["id"]: (row["question"] == "usable") == ("Good" in row["text"]) for row in sheet()}
    answers.write_text("\n".join(f"{id} {'yes' if one else 'no'}" for id, one in yes.items()))
    assert readings.file_answers([answers]) == []
    read = page(rows="none", paired=True)
    assert re.search(r"\| first \| 50.0 \S+ \| 25.0 \S+ \| 0.0 \(0–0\) \|", read)
    assert re.search(r"\| second \| 100.0 \S+ \| 0.0 \(0–0\) \| 75.0 \S+ \|", read)
    assert "| 75.0; +75.0 (+25.0 to +100.0) worse |" in capsys.readouterr().out
    assert not sheet()
    page(rows="none", tasks="headlines", reread=True)
    assert len(sheet()) == 6


@pytest.mark.parametrize(
    "name, text",
    [
        ("haiku", "Rain on the old roof\nA cat is asleep inside\nThe fire burns low"),
        (
            "quatrains",
            "The sun is up above the hill\nAnd all the birds begin to sing\n"
            "The air is cold, the lake is still\nAnd so we know that it is spring",
        ),
        ("hundred-words", "word " * 99 + "end"),
    ],
)
def test_a_passage_is_met_only_whole(name, text):
    (task,) = (task for task in passages.TASKS if task.name == name)
    target = task.tuning()[0]
    assert target.met(Tokens(text)) and not target.met(Tokens(text.rpartition(" ")[0]))
