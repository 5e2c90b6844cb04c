"""Tasks for `e2e`, made from the dev sentences that the paper's tables do not use."""

import random
from collections import Counter
from functools import partial

from ctrlgen.eval import e2e
from ctrlgen.eval.goals import LengthGoal, PosGoal, SemanticGoal, Target, TreeGoal, asking
from ctrlgen.eval.harness.task import Corpus
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.meaning import expressed
from ctrlgen.eval.tasks import syntax
from ctrlgen.eval.tasks.dev import DEMO, dev_task
from ctrlgen.eval.teacher import Teacher
from ctrlgen.text.tokens import detokenize

Rows = list[e2e.Row]


def _rows(dev: Rows, count: int, seed: int, fields: int = 0) -> Rows:
    """Random dev rows, each with only the values that its text states, and at least `fields`."""
    rows = random.Random(seed).sample(dev, 4 * count)
    stated = (e2e.Row(row.tokens, expressed(*row)) for row in rows if len(row.tokens) <= 62)
    return [row for row in stated if len(row.meaning) >= fields][:count]


def _some(meaning: dict[str, str], count: int, seed: int) -> SemanticGoal:
    return SemanticGoal(dict(random.Random(seed).sample(sorted(meaning.items()), count)))


def length_targets(_: Rows) -> list[Target]:
    return [Target([LengthGoal(count)]) for count in random.Random(0).sample(range(10, 41), 31)]


def pos_targets(dev: Rows, count: int = 100, seed: int = 0) -> list[Target]:
    return syntax.tag_lists(e2e.sentences(_rows(dev, count, seed)))


def tree_targets(dev: Rows, count: int = 100, seed: int = 5) -> list[Target]:
    return syntax.trees(e2e.sentences(_rows(dev, count, seed)))


def span_targets(dev: Rows, count: int = 100, seed: int = 6) -> list[Target]:
    return syntax.spans(e2e.sentences(_rows(dev, count, seed)), seed)


def semantic_targets(dev: Rows) -> list[Target]:
    """Every value that a dev sentence states."""
    pairs = sorted({pair for row in dev for pair in expressed(*row).items()})
    return [Target([SemanticGoal(dict([p]))]) for p in random.Random(0).sample(pairs, len(pairs))]


def three_value_targets(dev: Rows, count: int = 60) -> list[Target]:
    return [
        Target([_some(row.meaning, 3, i)]) for i, row in enumerate(_rows(dev, count, 1, fields=3))
    ]


def semantic_pos_targets(dev: Rows, count: int = 60) -> list[Target]:
    return [
        Target([_some(row.meaning, 1, i), PosGoal(TAGGER([row.tokens])[0])], row.tokens)
        for i, row in enumerate(_rows(dev, count, 2, fields=1))
    ]


def semantic_tree_targets(dev: Rows, count: int = 60) -> list[Target]:
    return [
        Target([_some(row.meaning, 1, i), TreeGoal(PARSER([row.tokens])[0])], row.tokens)
        for i, row in enumerate(_rows(dev, count, 7, fields=1))
    ]


def include_targets(dev: Rows, count: int = 60) -> list[Target]:
    """Runs of one to three words, taken from dev sentences. Some hold unknown words."""
    rng, targets = random.Random(3), []
    for tokens in e2e.sentences(_rows(dev, count, 3)):
        size = rng.randint(1, 3)
        runs = [tokens[i : i + size] for i in range(len(tokens) - size + 1)]
        whole = [run for run in runs if run[0].isalnum() and run[-1].isalnum()]
        targets.append(asking(f"include={detokenize(rng.choice(whole))}"))
    return targets


def exclude_targets(dev: Rows, count: int = 25) -> list[Target]:
    """The commonest words and word pairs, which are the hardest to do without."""
    targets = []
    for size in (1, 2):
        runs = Counter(
            " ".join(tokens[i : i + size]).lower()
            for tokens in e2e.sentences(dev)
            for i in range(len(tokens) - size + 1)
            if all(map(str.isalpha, tokens[i : i + size]))
        )
        targets += [asking(f"exclude={run}") for run, _ in runs.most_common(count)]
    return random.Random(4).sample(targets, len(targets))


CORPUS = Corpus(lambda: e2e.sentences(e2e.train_rows()), lambda: e2e.sentences(e2e.dev_rows()))
# With the rows in reverse, the same seeds draw other sentences for tuning.
_sources = e2e.tuning_rows, lambda: e2e.tuning_rows()[::-1]
_task = partial(dev_task, "e2e", CORPUS, Teacher.name, _sources)
_unread = partial(_task, questions=())
TASKS = (
    _task("free", lambda _: [asking()], samples=192, varied=1),
    _task("length", length_targets, samples=4, varied=2),
    _task("pos", partial(pos_targets, count=150), read=150, varied=6),
    _unread("pos-fast", pos_targets),
    _unread("pos-best", pos_targets),
    _task("demo", lambda _: [asking(*DEMO)], samples=50, varied=1),
    _task("semantic", semantic_targets, samples=2, varied=2),
    _unread("semantic-three", three_value_targets, varied=1),
    _unread("semantic-pos", semantic_pos_targets, varied=1),
    _task("tree", partial(tree_targets, count=150), read=150, varied=6),
    _unread("tree-fast", tree_targets),
    _unread("tree-best", tree_targets),
    _task("span", span_targets, varied=2),
    _unread("semantic-tree", semantic_tree_targets, varied=1),
    _task("include", include_targets, varied=1),
    _unread("exclude", exclude_targets, varied=1),
)
