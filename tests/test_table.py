"""The whole pipeline behind `make eval-table`, at toy size, with the toy grammar's own judges."""

import math
import os
from dataclasses import replace

import pytest
import torch
import toy

from ctrlgen import CtrlgenError
from ctrlgen.classifiers.charts import Chart
from ctrlgen.eval import labellers
from ctrlgen.eval.baselines import pplm
from ctrlgen.eval.baselines.conditional import Plain
from ctrlgen.eval.baselines.search import beam_search
from ctrlgen.eval.baselines.trainer import Budget
from ctrlgen.eval.benchmarks.overlap import bleu, cider, rouge_l
from ctrlgen.eval.goals import (
    InfillGoal,
    LengthGoal,
    PosGoal,
    SemanticGoal,
    SpanGoal,
    Target,
    TreeGoal,
)
from ctrlgen.eval.left_to_right import LeftToRightConfig
from ctrlgen.eval.table import likelihood, runs, studies
from ctrlgen.eval.table.benchmark import Benchmark, Task
from ctrlgen.eval.table.main import publish, regenerate
from ctrlgen.eval.table.rows import ROWS, Method, Models, best_strength
from ctrlgen.eval.table.scoring import _targets_of, run_path
from ctrlgen.eval.table.standings import baselines_ahead
from ctrlgen.eval.table.workers import Workers
from ctrlgen.models.trunk import Cache, TrunkConfig
from ctrlgen.sampling.settings import PRESETS
from ctrlgen.text.vocabulary import START
from ctrlgen.training.task import TrainConfig

SOURCES = [text.split() for text in ("two shy cats at home sing .", "the dog at school sleeps .")]
TASKS = ["semantic", "pos", "tree", "span", "length", "semantic-pos", "infill"]


def goals_of(kind, sentences):
    makers = {
        "semantic": lambda t: [SemanticGoal({f: v}) for f, v in toy.meaning(t).items() if v in t],
        "pos": lambda t: [PosGoal(toy.tags(t))],
        "tree": lambda t: [TreeGoal(toy.chart(t))],
        "span": lambda t: [SpanGoal(*cell) for cell in toy.chart(t).labels.items()],
        "length": lambda t: [LengthGoal(len(t))],
        "infill": lambda t: [InfillGoal(t[0], t[-1], [" ".join(t[1:-1])], str(len(t)))],
    }
    return [makers[kind](tokens) for tokens in sentences]


def task(name):
    def targets():
        return [
            Target([goals_of(kind, [t])[0][-1] for kind in name.split("-")], t) for t in SOURCES
        ]

    return Task(targets, targets)


def parse(tokens):
    return toy.chart(tokens) if toy.grammatical(tokens) else Chart(len(tokens), {})


@pytest.fixture(scope="module")
def models(toy_folder, teacher, tmp_path_factory):
    training = TrainConfig(steps=70, batch_tokens=256, warmup_steps=5, adam_rate=0.015)
    model = LeftToRightConfig(trunk=TrunkConfig(hidden=32, layers=1, heads=2), dropout=0)
    budget = Budget(model=model, base=training, tuned=training)
    parts = toy.corpus(400), toy.corpus(20, 1)
    triples = [[(t[:1], t[1:-1], t[-1:]) for t in part] for part in parts]
    benchmark = Benchmark(
        tasks={name: task(name) for name in TASKS},
        corpus=lambda: parts,
        goals_of=goals_of,
        teacher=lambda: teacher,
        triples=lambda: triples,
        overlaps={"BLEU-4": bleu, "ROUGE-L": rouge_l, "CIDEr": cider},
        budget=budget,
        infill_budget=budget,
        ablation_minutes=0.001,
    )
    with pytest.MonkeyPatch.context() as patch:
        for labeller, label in [(labellers.TAGGER, toy.tags), (labellers.PARSER, parse)]:
            patch.setattr(labeller, "_label", lambda texts, label=label: list(map(label, texts)))
            patch.setattr(labeller, "_known", {})
            patch.setattr(labeller, "name", lambda: "the toy grammar")
        patch.setattr(runs, "VARIETY_SAMPLES", 2)
        patch.setattr(pplm, "UPDATES", 5)
        patch.setitem(PRESETS["paper"]["any"], "steps", 6)
        for preset in ("default", "best"):
            patch.setitem(PRESETS, preset, {"any": {"steps": 10, "repair": 1}})
        patch.setattr("ctrlgen.eval.table.rows.MOST_CANDIDATES", 4)
        patch.setitem(studies.PLAIN, "steps", 2)
        yield Models(benchmark, str(toy_folder), str(toy_folder), tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def published(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    fresh = regenerate(models, [*ROWS, *studies.STUDIES], TASKS, False, folder)
    return folder, publish(models, folder, fresh, lambda tokens: 2 * len(tokens) + 2)


def cell(table, task, row):
    return next(cell for cell in table.tasks[task] if cell.row == row)


def test_every_row_is_generated_judged_and_written(published):
    folder, table = published
    assert {c.row for cells in table.tasks.values() for c in cells} == set(ROWS)
    page = (folder / "table.md").read_text("utf-8")
    assert all(row.label in page for row in ROWS.values()) and "FUDGE (published)" in page
    assert "cosine schedule" in page and "rescored" not in page
    assert (folder / "table.png").read_bytes().startswith(b"\x89PNG")
    default = cell(table, "pos", "default")
    assert default.bpe_perplexity == pytest.approx(default.result.perplexity**0.5)


@pytest.mark.parametrize("row", ["default", "human", "fudge", "ft-sample", "ft-search", "ft-best"])
def test_steered_rows_beat_the_uncontrolled_one(published, row):
    def success(row):
        measures = {"semantic": "semantic", "pos": "tags", "tree": "tree F1", "length": "length"}
        return (
            sum(cell(published[1], t, row).result.scores[m].mean for t, m in measures.items()) / 4
        )

    assert success(row) >= 0.8 and success("uncontrolled") < 0.6


@pytest.mark.parametrize("row", ["guidance", "paper"])
def test_the_rows_that_test_guidance_get_no_other_help(models, row):
    length, pos = (ROWS[row].prepare(models, task).identity for task in ("length", "pos"))
    assert not (length.constraints or length.pin_end or pos.hints or pos.repair)
    assert length.decoder == "diffusion" and length.step_size > pos.step_size


def test_a_baseline_is_tuned_for_success_short_of_babble():
    trials = {4: (0.70, 4.3), 20: (0.90, 7.1), 50: (0.92, 83.0)}
    assert best_strength(trials, human_perplexity=5.3) == 20
    assert best_strength(trials, human_perplexity=1.0) == 4


def test_baselines_that_lead_are_named_and_other_rows_are_not(published):
    ours = cell(published[1], "pos", "default")

    def rival(row, **figures):
        return ours.model_copy(
            update={"row": row, "result": ours.result.model_copy(update=figures)}
        )

    fluent, slow = ours.result.perplexity / 2, ours.result.seconds + 1
    rivals = [
        rival("ft-search", perplexity=fluent, seconds=slow),
        rival("best", perplexity=fluent),
        rival("fudge", variety=None, seconds=0),
    ]
    ahead = {"perplexity": ["ft-search"], "speed": ["fudge"]}
    assert baselines_ahead("pos", [ours, *rivals]) == ahead
    assert baselines_ahead("pos", rivals) == {}


def test_rescoring_gives_the_same_figures_and_says_so(models, published):
    folder, table = published
    again = publish(models, folder, [], None)
    assert [c.result for c in again.tasks["tree"]] == [c.result for c in table.tasks["tree"]]
    assert "generated" not in (folder / "table.md").read_text("utf-8")


def test_saved_infills_hold_ids_and_gaps_and_none_of_the_given_text(models, published):
    targets = models.benchmark.tasks["infill"].targets()
    saved = runs.Run.load(run_path(published[0], "default", "infill"))
    assert (saved.controls, saved.pairs) == ([], ["7", "6"])
    first, second = (g.text for g in saved.generations)
    whole = saved.filled(targets[::-1])
    texts = [(g.target, g.text) for g in whole.generations]
    assert texts == [(1, f"two {first} ."), (0, f"the {second} .")]
    assert not first.startswith("two") and whole.gaps_only(targets[::-1]).pairs == saved.pairs


def test_a_run_that_was_asked_for_other_tags_keeps_its_further_measures():
    beside = {"the file's tags": (labellers.TAGGER, ["DET"])}
    run = runs.Run(note="", machine="", controls=[["pos=NUM"]], generations=[])
    (target,) = _targets_of(run, [Target([PosGoal(["DET"], beside=beside)])])
    assert (target.specs, target.goals[0].beside) == (["pos=NUM"], beside)


def test_a_killed_run_resumes_and_other_settings_start_afresh(models, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "CHUNK", 2)
    real, seeds = ROWS["default"].prepare(models, "length"), []

    def write(targets, n, seed):
        seeds.append(seed)
        if seeds == [0, 1]:
            raise KeyboardInterrupt
        return real.write(targets, n, seed)

    def run(identity):
        row = ROWS["default"]._replace(prepare=lambda *_: Method(write, "", identity), targets=2)
        monkeypatch.setitem(ROWS, "default", row)
        regenerate(replace(models, cache=tmp_path), ["default"], ["length"], False, tmp_path)

    with pytest.raises(KeyboardInterrupt):
        run("one setting")
    run("one setting")
    run("another")
    assert seeds == [0, 1, 1, 0, 1]


def test_two_workers_write_what_one_process_does(models, published, tmp_path):
    regenerate(replace(models, cache=tmp_path), ["guidance"], ["tree"], False, tmp_path, 2)
    alone, shared = (
        runs.Run.load(run_path(folder, "guidance", "tree")) for folder in (published[0], tmp_path)
    )
    assert [(g.target, g.text) for g in shared.generations + shared.varied] == [
        (g.target, g.text) for g in alone.generations + alone.varied
    ]


def test_a_dead_worker_is_reported():
    with Workers(2) as workers, pytest.raises(CtrlgenError, match="WORKERS=1"):
        list(workers.map(os._exit, [1]))


def test_slow_infilling_is_saved_every_few_minutes():
    for row in ROWS.values():
        chunk = runs.Extent.of(row, "infill", 1000, False).chunk
        assert 1 <= chunk * row.pace("infill") < 360


def test_the_cache_gives_the_logits_of_a_whole_pass(models):
    lm, ids, cache = models.trainer.lm, torch.randint(4, 20, (3, 6)), Cache()
    stepwise = torch.cat([lm.head(lm.read(part, cache)) for part in ids.split([3, 1, 2], 1)], 1)
    assert torch.allclose(stepwise, lm(ids), atol=1e-4)


def test_beam_search_finds_a_grammatical_sentence(models):
    (ids,) = beam_search(Plain(models.trainer.lm), 1)
    assert ids[0] == START and toy.grammatical(models.trainer.vocabulary.decode(ids))


def test_pplm_moves_the_next_word_toward_its_goal(models):
    network, vocabulary = models.trainer.reader("attribute", "semantic"), models.trainer.vocabulary

    def odds(rate):
        scorer = pplm.Pplm(network, [SemanticGoal({"animalKind": "bird"})], rate)
        with torch.no_grad():
            *_, logits = (
                scorer.step(torch.tensor([i])) for i in [START, *vocabulary.encode(["the"])]
            )
        return logits.softmax(-1)[0, vocabulary.encode(["bird"])].item()

    assert odds(0.6) > 1.05 * odds(0)


def test_the_bound_lies_above_the_grammars_entropy(lm):
    # Coin flips: plural, adjective, place, adverb. Then the words themselves.
    entropy = 4 * math.log(2) + 2 * math.log(3) + math.log(2) * 2
    texts = toy.corpus(100, 2)
    floor = entropy * len(texts) / sum(len(tokens) + 1 for tokens in texts)
    assert floor < likelihood.bound(lm.bundle, texts) < 2 * floor
    assert likelihood.bound(lm.bundle, [t[::-1] for t in texts]) > 3 * floor
