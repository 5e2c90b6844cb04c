"""Every method of `make eval-table`, at toy size, with the toy grammar's own judges."""

import gzip
import math
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import torch
import toy

from ctrlgen.classifiers.charts import Chart
from ctrlgen.eval import labellers
from ctrlgen.eval.baselines import features, trainer
from ctrlgen.eval.baselines.conditional import GoalReader, Plain
from ctrlgen.eval.baselines.search import beam_search
from ctrlgen.eval.corpora import anlg, stories
from ctrlgen.eval.generations import generate
from ctrlgen.eval.goals import SemanticGoal, Target
from ctrlgen.eval.harness import scoring
from ctrlgen.eval.harness.page import publish
from ctrlgen.eval.harness.task import Corpus, Options
from ctrlgen.eval.left_to_right import LeftToRightConfig
from ctrlgen.eval.measure import headline
from ctrlgen.eval.methods import fairness, infilling, likelihood, pplm, recipes, sampler
from ctrlgen.eval.pages import table
from ctrlgen.eval.tasks import infill, paper
from ctrlgen.models.trunk import Cache, TrunkConfig
from ctrlgen.text.vocabulary import START
from ctrlgen.training.task import TrainConfig

SOURCES = [text.split() for text in ("two shy cats at home sing .", "the dog at school sleeps .")]
CORPUS = Corpus(partial(toy.corpus, 400), partial(toy.corpus, 20, 1))
PAIRS = [anlg.Pair(str(i), t[0], t[-1], [" ".join(t[1:-1])]) for i, t in enumerate(SOURCES)]


def goals_of(kind, sentences):
    if kind != "semantic":
        return features.goals_of(kind, sentences)
    return [[SemanticGoal({f: v}) for f, v in toy.meaning(t).items() if v in t] for t in sentences]


def on_toy(task):
    def targets():
        kinds = task.name.split("-")
        return [Target([goals_of(kind, [t])[0][-1] for kind in kinds], t) for t in SOURCES]

    metrics = [metric for metric in task.metrics if not isinstance(metric, partial)]
    metrics.append(partial(paper.text.variety, CORPUS))
    small = {"corpus": CORPUS, "metrics": metrics, "varied_samples": 2}
    return replace(task, targets=targets, tuning=targets, **small)


def entropy_a_token(texts):
    # Coin flips: plural, adjective, place, adverb. Then the words themselves.
    entropy = 4 * math.log(2) + 2 * math.log(3) + math.log(2) * 2
    return entropy * len(texts) / sum(len(tokens) + 1 for tokens in texts)


def parse(tokens):
    return toy.chart(tokens) if toy.grammatical(tokens) else Chart(len(tokens), {})


@pytest.fixture(scope="module")
def options(toy_folder, teacher, tmp_path_factory):
    training = TrainConfig(steps=70, batch_tokens=256, warmup_steps=5, adam_rate=0.015)
    model = LeftToRightConfig(trunk=TrunkConfig(hidden=32, layers=1, heads=2), dropout=0)
    budget = trainer.Budget(model=model, base=training, tuned=training)
    tales = [[[t[:1], t[1:-1], t[-1:]] for t in part()] for part in CORPUS]
    two_pieces_a_word = SimpleNamespace(encode=lambda text: [0, *text.split() * 2])
    with pytest.MonkeyPatch.context() as patch:
        for labeller, label in [(labellers.TAGGER, toy.tags), (labellers.PARSER, parse)]:
            patch.setattr(labeller, "_label", lambda texts, label=label: list(map(label, texts)))
            patch.setattr(labeller, "_known", {})
            patch.setattr(labeller, "name", lambda: "the toy grammar")
        for module, name, value in [
            (paper, "SINGLE", tuple(map(on_toy, paper.SINGLE))),
            (paper, "COMPOSED", (on_toy(paper.COMPOSED[1]),)),
            (paper, "_gpt2_tokenizer", lambda: two_pieces_a_word),
            (infill, "TEST", replace(infill.TEST, model="e2e", tuning=infill.TEST.targets)),
            (anlg, "pairs", lambda _: PAIRS),
            (stories, "split", lambda: tales),
            (scoring, "load_teacher", lambda _: teacher),
            (trainer, "goals_of", goals_of),
            (trainer, "BUDGET", budget),
            (infilling, "BUDGET", budget),
            (table, "QUICK_SAMPLES", 6),  # with only two targets, fewer would leave much to luck
            (pplm, "UPDATES", 5),
            (fairness, "MOST_CANDIDATES", 4),
            (recipes, "MINUTES", 0.001),
            (recipes, "PLAIN", recipes.PLAIN | {"steps": 2}),
            (sampler, "generate", lambda *given, **more: generate(*given, **{"steps": 10} | more)),
        ]:
            patch.setattr(module, name, value)
        patch.setitem(table.GUIDANCE_ONLY, "steps", 12)
        patch.delitem(infill.OVERLAPS, "BERTScore")
        runs, out = (tmp_path_factory.mktemp(name) for name in ("runs", "results"))
        yield Options("table", rows="all", model=str(toy_folder), runs=runs, out=out)


@pytest.fixture(scope="module")
def lines(options):
    published = publish(table.page(options), options)
    return {(line.row.task.name, line.row.method.name): line for line in published}


@pytest.fixture(scope="module")
def baselines(options):
    return trainer.trainer_of(CORPUS, options.runs)


def test_every_row_is_generated_judged_and_written(options, lines):
    rows = table.page(options).rows
    assert [*lines] == [(task.name, method.name) for task, method in rows]
    page = (options.out / "table.md").read_text("utf-8")
    assert all(f"| {method.label} |" in page for _, method in rows) and "FUDGE (published)" in page
    assert "cosine schedule" in page and page.count("native bfloat16") == 1
    assert (options.out / "table.png").read_bytes().startswith(b"\x89PNG")
    default = lines["pos", "default"].figures
    assert default["… per BPE token"].value == pytest.approx(default["Perplexity"].value ** 0.5)
    floor = entropy_a_token(CORPUS.dev())
    for method in likelihood.METHODS:
        assert floor < lines["likelihood", method.name].figures["Nats a token"].value < 2 * floor


@pytest.mark.parametrize("row", ["default", "human", "fudge", "ft-sample", "ft-search", "ft-best"])
def test_steered_rows_beat_the_uncontrolled_one(lines, row):
    def success(row):
        found = (lines[task, row] for task in ("semantic", "pos", "tree", "length"))
        return sum(headline(line.figures, line.outputs.targets[0]) for line in found) / 4

    assert success(row) >= 0.8 and success("uncontrolled") < 0.6


@pytest.mark.parametrize("name", ["guidance", "paper"])
def test_the_rows_that_test_guidance_get_no_other_help(options, lm, name):
    def settings(task):
        (row,) = (
            r for r in table.page(options).rows if (r.task.name, r.method.name) == (task, name)
        )
        *_, given = row.method.prepare(row.task, options).key
        return lm.plan(row.task.targets()[0].specs, **given).settings

    length, pos = settings("length"), settings("pos")
    assert not (length.constraints or length.pin_end or pos.hints or pos.repair)
    assert length.decoder == "diffusion" and length.step_size > pos.step_size


def test_a_baseline_is_tuned_for_success_while_it_stays_fluent():
    trials = {4: (0.70, 4.3), 20: (0.90, 7.1), 50: (0.92, 83.0)}
    assert fairness.best_strength(trials, human_perplexity=5.3) == 20
    assert fairness.best_strength(trials, human_perplexity=1.0) == 4


def test_saved_infills_hold_none_of_the_given_text(options, lines):
    saved = gzip.decompress((options.out / "generations/table/infill.default.json.gz").read_bytes())
    assert saved.decode().count('"text": "⟨1⟩ ') == saved.decode().count('⟨2⟩"') == 2
    first, second = lines["infill", "default"].outputs.texts
    assert first.startswith("two ") and second.startswith("the ") and b"asked" not in saved


def test_the_cache_gives_the_logits_of_a_whole_pass(baselines):
    lm, ids, cache = baselines.lm, torch.randint(4, 20, (3, 6)), Cache()
    stepwise = torch.cat([lm.head(lm.read(part, cache)) for part in ids.split([3, 1, 2], 1)], 1)
    assert torch.allclose(stepwise, lm(ids), atol=1e-4)


def test_beam_search_finds_a_grammatical_sentence(baselines):
    (ids,) = beam_search(Plain(baselines.lm), 1)
    assert ids[0] == START and toy.grammatical(baselines.vocabulary.decode(ids))


def test_pplm_moves_the_next_word_toward_its_goal(baselines):
    network = baselines.reader(GoalReader, pplm.AttributeTask, "semantic")
    vocabulary = baselines.vocabulary

    def odds(rate):
        scorer = pplm.Pplm(network, [SemanticGoal({"animalKind": "bird"})], rate)
        with torch.no_grad():
            *_, logits = (
                scorer.step(torch.tensor([i])) for i in [START, *vocabulary.encode(["the"])]
            )
        return logits.softmax(-1)[0, vocabulary.encode(["bird"])].item()

    assert odds(0.6) > 1.05 * odds(0)


def test_the_bound_lies_above_the_grammars_entropy(lm):
    floor = entropy_a_token(texts := toy.corpus(100, 2))
    assert floor < likelihood.bound(lm.bundle, texts) < 2 * floor
    assert likelihood.bound(lm.bundle, [t[::-1] for t in texts]) > 3 * floor
