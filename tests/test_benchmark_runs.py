"""`make benchmarks`, with tiny random models and made-up data."""

import gzip
import json
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import torch

from ctrlgen.automata.tabulate import intersect, tabulate
from ctrlgen.control import automata_of
from ctrlgen.eval import readings
from ctrlgen.eval.baselines.pretrained import Pretrained, Prompt
from ctrlgen.eval.benchmarks import linear_judge
from ctrlgen.eval.data import MissingDataError
from ctrlgen.eval.harness import runner
from ctrlgen.eval.methods import fairness
from ctrlgen.eval.methods.masked import masked
from ctrlgen.eval.methods.prompted import prompted
from ctrlgen.eval.pages.command import main
from ctrlgen.eval.tasks import collie, commongen, yelp
from ctrlgen.files.locate import weights_digest
from ctrlgen.models.state import OPEN
from ctrlgen.text.tokens import Tokens, detokenize
from ctrlgen.text.vocabulary import MARKS

PROMPT = Prompt([("the cat", "the dog sings.")], "two birds")
ASKED = {
    "sent02": [11, ["n't", "large-scale", "U.S"]],
    "sent03": [9, 3],
    "sent04": ["1,053", "Dog", "10am"],
}


@pytest.fixture(scope="module")
def causal(backbone, tmp_path_factory):
    """The folders of two tiny random left-to-right models, with the tiny backbone's pieces."""
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(
        tokenizer_file=f"{backbone}/tokenizer.json", eos_token="</s>"
    )
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    config = LlamaConfig(
        vocab_size=len(tokenizer), num_attention_heads=2, initializer_range=0.2, **size
    )
    folders = [str(tmp_path_factory.mktemp("causal")) for _ in range(2)]
    for seed, folder in enumerate(folders):
        torch.manual_seed(seed)
        LlamaForCausalLM(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return folders


@pytest.mark.parametrize("task", ASKED)
def test_whatever_collies_controls_accept_meets_its_definition(task):
    sentence, own = collie.target(task, ASKED[task]).controls
    awkward = "We I B do can not gon na wanna Mr. dog 12 n't 's , : . ? - ' \" ... % ("
    words = [*awkward.split(), *sentence.given]
    automata = [*automata_of(sentence), *automata_of(own)]
    lattice, rng = (
        reduce(intersect, (tabulate(a, words, 14) for a in automata)),
        np.random.default_rng(0),
    )
    for _ in range(100):
        drawn = lattice.draw([OPEN] * 14, np.zeros((14, len(MARKS) + len(words)), np.float32), rng)
        text = detokenize([words[i - len(MARKS)] for i in drawn])
        assert collie.met(task, ASKED[task], text) and all(a.accepts(text) for a in automata), text


@pytest.mark.parametrize("exact", [True, False])
def test_forks_in_one_cache_see_only_their_own_past(causal, monkeypatch, exact):
    if exact:
        monkeypatch.setattr("ctrlgen.eval.baselines.pretrained.has_fast_bfloat16", lambda _: False)
    model, fresh = Pretrained(causal[0]), Pretrained(causal[0])
    model.start(PROMPT._replace(instruction="an earlier one"))
    model.extend([0], [9])
    model.start(PROMPT)
    model.extend([0, 0, 0], [10, 11, 12])
    forked = model.extend([2, 0, 2], [13, 14, 15])
    for row, path in zip(forked, [[12, 13], [10, 14], [12, 15]], strict=True):
        logits = fresh.network(torch.tensor([model._prompt + path])).logits[0, -1].float()
        assert torch.allclose(row, logits.log_softmax(0), atol=1e-4 if exact else 0.2)


@pytest.mark.parametrize("n", [1, 6])
def test_the_masked_baseline_never_meets_a_dead_end(adapted, causal, n):
    target = collie.target("sent02", [11, ["Yak", "large-scale", "cat"]])
    plan = adapted.plan(target.controls)
    drafts = masked(Pretrained(causal[0]), PROMPT, plan, n, seed=0)
    assert len(drafts) == n and all(
        target.met(Tokens(d.text)) and d.text[-1] == "." for d in drafts
    )


def test_the_prompted_baseline_always_has_the_greedy_answer(causal, monkeypatch):
    monkeypatch.setattr("ctrlgen.eval.baselines.pretrained.has_fast_bfloat16", lambda _: False)
    model = Pretrained(causal[0])
    (greedy,), several = prompted(model, PROMPT, 1, seed=0), prompted(model, PROMPT, 4, seed=1)
    assert len(several) == 4 and greedy.text in [draft.text for draft in several]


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
    examples = [("Yak bird", "Yak sings at birds.")]
    monkeypatch.setattr(commongen, "TASK", replace(commongen.TASK, examples=examples))
    monkeypatch.setattr(fairness, "MOST_CANDIDATES", 2)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(data, adapted_folder, causal):
    def run(*flags):
        models = [f"--model={adapted_folder}", f"--baseline={causal[0]}", f"--teacher={causal[1]}"]
        assert (
            main(["benchmarks", *models, "--preset=fast", "--workers=1", "--out=out", *flags]) == 0
        )
        return Path("out/benchmarks.md").read_text()

    return run


def test_a_run_resumes_skips_rescores_and_keeps_no_input(run, adapted_folder, monkeypatch):
    first = run("--inputs=5")
    assert "Skipped sent01: there is no collie/sentence" in first and "| Masked | 5 / 5 |" in first
    assert first.count("; best of 2.") == 2 and "| A human reference | 5 / 5 |" in first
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
    text = run("--tasks=yelp", "--split=tuning", "--inputs=1")
    assert "| The source, copied | 1 / 1 | 0.0 |" in text and "right on 100.0% of 400" in text
    assert "| Prompted |" in text and "Masked |" not in text and "the tuning inputs" in text
    saved = gzip.decompress(Path("out/generations/benchmarks/yelp.ours.json.gz").read_bytes())
    assert json.loads(saved)["generations"][0]["text"] and not readings.UNREAD.exists()


def test_the_baseline_may_not_judge_itself(capsys):
    assert main(["benchmarks", "--baseline=x", "--teacher=x"]) == 2
    assert "its own texts" in capsys.readouterr().err
