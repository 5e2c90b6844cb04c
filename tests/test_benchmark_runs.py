"""`make benchmarks`, with tiny random models and made-up data."""

import gzip
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
import tiny_writer
from conftest import DEVICE

from ctrlgen.automata.alphabet import Alphabet
from ctrlgen.automata.language import Language, Rule
from ctrlgen.control import automata_of
from ctrlgen.eval import readings
from ctrlgen.eval.benchmarks import linear_judge
from ctrlgen.eval.data import MissingDataError
from ctrlgen.eval.goals import Instruction, asking
from ctrlgen.eval.harness import runner
from ctrlgen.eval.harness.task import Options
from ctrlgen.eval.methods import fairness, prompted
from ctrlgen.eval.methods.masked import MaskedRows, masked_drafts
from ctrlgen.eval.methods.plain import plain_drafts, plain_writer
from ctrlgen.eval.pages.command import main
from ctrlgen.eval.tasks import collie, commongen, yelp
from ctrlgen.files.locate import weights_digest
from ctrlgen.models.state import OPEN
from ctrlgen.text.tokens import Tokens
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.load import load_writer
from ctrlgen.writers.writer import Draft

ASKED = {
    "sent02": [11, ["n't", "large-scale", "U.S"]],
    "sent03": [9, 3],
    "sent04": ["1,053", "Dog", "10am"],
}


@pytest.mark.parametrize("task", ASKED)
def test_whatever_collies_controls_accept_meets_its_definition(task):
    sentence, own = collie.target(task, ASKED[task]).controls
    awkward = "We I B do can not gon na wanna Mr. dog 12 n't 's , : . ? - ' \" ... % ("
    words = [*awkward.split(), *sentence.given]
    automata = [*automata_of(sentence), *automata_of(own)]
    vocabulary, rng = Vocabulary(words), np.random.default_rng(0)
    alphabet, flat = Alphabet.of(vocabulary, (), {}), np.zeros((14, len(vocabulary)))
    language = Language([Rule(own, automaton) for automaton in automata], alphabet, 14, flat[0])
    drawn = [*filter(None, (language.draw([OPEN] * 14, flat, 1, rng) for _ in range(100)))]
    assert len(drawn) == 100
    for text in map(alphabet.print, drawn):
        assert collie.met(task, ASKED[task], text) and all(a.accepts(text) for a in automata), text


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return tiny_writer.save_writer(tmp_path_factory.mktemp("writer"))


@pytest.mark.parametrize(
    ("task", "asked"), [("sent01", 30), ("sent02", [11, ["a/b", "U.S", "large-scale"]])]
)
def test_the_masked_baseline_writes_what_collie_accepts(writer, task, asked, monkeypatch):
    monkeypatch.setattr(collie, "WORD", "[A-Za-z]{1,3}")  # a random model seldom ends a word
    monkeypatch.setattr("ctrlgen.writers.local.clean_reply", lambda reply, *_, **__: reply)
    target, loaded = collie.target(task, asked), load_writer(writer, DEVICE)
    drafts = masked_drafts(loaded, Brief(max_pieces=128), target.instruction, [0, 1, 2])
    assert len(set(drafts)) == 3 and all(target.met(Tokens(draft)) for draft in drafts), drafts
    assert all(draft[-1] in ".?!" for draft in drafts)
    assert not target.met(Tokens(loaded.drafts(Brief(), [0])[0].text))


@pytest.mark.parametrize("task", ASKED)
def test_the_masked_baseline_never_meets_a_dead_end(writer, task, monkeypatch):
    """Under the benchmark's own patterns, a row can always write on or end."""

    def checked(rows):
        mask(rows)
        can_go_on.extend(rows.next_log_probs.isfinite().any(1).tolist())

    mask, can_go_on = MaskedRows.__post_init__, []
    monkeypatch.setattr(MaskedRows, "__post_init__", checked)
    asked, loaded = collie.target(task, ASKED[task]), load_writer(writer, DEVICE)
    drafts = masked_drafts(loaded, Brief(max_pieces=64), asked.instruction, [*range(6)])
    assert drafts and len(can_go_on) > 60 and all(can_go_on)


def test_the_masked_baseline_avoids_a_pattern(writer):
    asked = Instruction(["[abc]{12}"], [".*(a|bb).*"])
    drafts = masked_drafts(load_writer(writer, DEVICE), Brief(), asked, [0, 1, 2])
    assert all(len(draft) == 12 and "a" not in draft and "bb" not in draft for draft in drafts)


def test_the_mask_holds_under_generate_in_transformers(writer):
    asked, plain = Instruction(["[abc]{12}"]), plain_writer(writer, DEVICE)
    held, free = (plain_drafts(plain, Brief(), asked, [0, 1], masked) for masked in (True, False))
    assert all(len(draft) == 12 and set(draft) <= set("abc") for draft in held)
    assert held[0] != held[1] and held != free


@pytest.mark.parametrize(("seconds", "answer"), [(1, ("no", [False])), (9, ("a b", [True]))])
def test_a_baseline_retries_until_it_passes_or_our_time_is_up(seconds, answer, monkeypatch):
    rounds = iter([["", "no", "no", "no"], ["no"] * 4, ["no", "a b", "c d", "no"]])
    monkeypatch.setattr(prompted, "our_seconds", lambda *_: seconds)
    monkeypatch.setattr(prompted, "clock", itertools.count().__next__)
    monkeypatch.setattr(prompted, "load_writer", lambda *_: None)
    method = prompted.retrying("again", lambda *_: next(rounds))
    target = asking("words=2")._replace(instruction=Instruction(brief=Brief()))
    (one,) = method.prepare(commongen.TASK, Options("page")).write({0: target}, 1, 0)
    assert (one.text, one.verdicts) == answer


def test_candidates_fill_the_time():
    found = [fairness.candidates_within(s, lambda n: 1 + n / 10) for s in (0.5, 4.95, 1e3)]
    assert found == [2, 40, 512]


def test_the_judge_learns_from_its_lines(encoder):
    texts = [f"the {who} {does}" for who in ("cat", "dog", "bird") for does in ("sings", "sleeps")]
    judge = linear_judge.fit(texts * 4, [True, False] * 12, encoder)
    assert judge.predict(["the cats sings often", "the cats sleeps"]).tolist() == [True, False]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """CommonGen's files, and no others but those that a test adds."""

    def data_file(name):
        if not (path := tmp_path / name.split("/")[1]).exists():
            raise MissingDataError(f"there is no {name}.")
        return path

    for module in (collie, commongen, yelp):
        monkeypatch.setattr(module, "data_file", data_file)
    sets = [
        {"concept_set_idx": i, "concepts": ["Yak", "cat"], "target": "A secret."} for i in range(7)
    ]
    (tmp_path / "common-gen_validation.json").write_text(json.dumps(sets))
    (tmp_path / "commongen.train.src_alpha.txt").write_text("Yak dog\n")
    monkeypatch.setattr(readings, "FILED", tmp_path / "filed.tsv")
    monkeypatch.setenv("CTRLGEN_DATA", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(data, adapted_folder, writer, monkeypatch):
    teacher = tiny_writer.save_writer(data / "teacher")

    for module in ("pages.benchmarks", "methods.prompted"):
        monkeypatch.setattr(f"ctrlgen.eval.{module}.WRITER", writer)

    def run(*flags):
        models = [f"--model={adapted_folder}", f"--teacher={teacher}"]
        assert (
            main(["benchmarks", *models, "--preset=fast", "--workers=1", "--out=out", *flags]) == 0
        )
        return Path("out/benchmarks.md").read_text()

    return run


def test_a_run_resumes_skips_rescores_and_keeps_no_input(run, adapted_folder, monkeypatch):
    first = run("--inputs=5", "--rows=ours,prompted,masked")
    assert "Skipped sent01: there is no collie/sentence" in first and "| Masked | 5 / 5 |" in first
    assert first.count("asked again for up to") == 2 and "| A human reference | 5 / 5 |" in first
    assert first.count(weights_digest(adapted_folder)) == 1 and "Masked beats ctrlgen in" in first
    assert b"secret" not in readings.UNREAD.read_bytes()
    saved = gzip.decompress(Path("out/generations/benchmarks/commongen.ours.json.gz").read_bytes())
    assert json.loads(saved).keys() == {"weights", "note", "machine", "generations"}

    def timed(write, batch, *more):
        written.extend(batch)
        return original(write, batch, *more)

    written, original = [], runner.timed
    monkeypatch.setattr(runner, "timed", timed)
    assert run("--rows=none") == first and not written
    run("--profile=full", "--rows=ours")
    assert written == [5, 6]

    readings.UNREAD.write_text(readings.UNREAD.read_text().replace("\n\t", "\nno\t"))
    readings.file_answers()
    ours = [line for line in run("--rows=ours", "--inputs=5").splitlines() if "| ctrlgen |" in line]
    assert [line.split(" | ")[1] for line in ours] == ["7 / 7", "5 / 5"]
    assert all("| 0.0 (0–0) |" in line and line.count(" 0 (0–0)") == 2 for line in ours)


def test_the_row_with_the_writer_gets_the_baselines_prompt(run, monkeypatch):
    def drafts(_, brief, seeds):
        briefs.append(brief)
        return [Draft("The Yak sings at the cat.")] * len(seeds)

    briefs = []
    monkeypatch.setattr("ctrlgen.writers.local.LocalWriter.drafts", drafts)
    page = run("--tasks=commongen", "--inputs=1", "--rows=writer,prompted")
    assert "| ctrlgen with the writer | 1 / 1 |" in page and "| Prompted |" in page
    assert len(briefs) >= 2 and {(one.prompt, one.requirements) for one in briefs} == {
        ("A sentence about an everyday scene", ("Use the words: Yak, cat.",))
    }


def test_yelp_is_steered_by_one_model_and_judged_by_another(run, data, encoder, monkeypatch):
    from transformers import AutoTokenizer, BertForSequenceClassification

    labels = {0: "NEGATIVE", 1: "POSITIVE"}
    BertForSequenceClassification.from_pretrained(encoder, id2label=labels).save_pretrained("steer")
    AutoTokenizer.from_pretrained(encoder).save_pretrained("steer")
    for label, line in enumerate(["the cat sleeps .\n", "the cat sings .\n"]):
        (data / f"sentiment.dev.{label}").write_text(line * (yelp.HELD_OUT + 5))
    monkeypatch.setattr(yelp, "STEERING", str(data / "steer"))
    monkeypatch.setattr(yelp, "ENCODER", encoder)
    monkeypatch.setattr(collie, "TASKS", [])
    text = run("--tasks=yelp", "--split=tuning", "--inputs=1", "--rows=ours,prompted")
    assert "| The source, copied | 1 / 1 | 0.0 |" in text and "right on 100.0% of 400" in text
    assert "| Prompted |" in text and "Masked |" not in text and "the tuning inputs" in text
    saved = gzip.decompress(Path("out/generations/benchmarks/yelp.ours.json.gz").read_bytes())
    assert json.loads(saved)["generations"][0]["text"] and not readings.UNREAD.exists()


def test_the_writer_may_not_judge_itself(capsys):
    assert main(["benchmarks", "--writer=x", "--teacher=x"]) == 2
    assert "its own texts" in capsys.readouterr().err
