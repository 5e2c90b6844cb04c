"""Targets made from those E2E dev sentences that the paper's tables do not use."""

import random
from collections import Counter

from ctrlgen.eval import e2e
from ctrlgen.eval.goals import LengthGoal, PosGoal, SemanticGoal, Target, TreeGoal, goal_of
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.meaning import expressed
from ctrlgen.eval.quality import syntax
from ctrlgen.text.tokens import detokenize


def _rows(count: int, seed: int, fields: int = 0) -> list[e2e.Row]:
    """Random dev rows, with their meanings cut down to at least `fields` stated values."""
    rows = random.Random(seed).sample(e2e.tuning_rows(), 4 * count)
    stated = (e2e.Row(row.tokens, expressed(*row)) for row in rows if len(row.tokens) <= 62)
    return [row for row in stated if len(row.meaning) >= fields][:count]


def _some(meaning: dict[str, str], count: int, seed: int) -> SemanticGoal:
    return SemanticGoal(dict(random.Random(seed).sample(sorted(meaning.items()), count)))


def length_targets() -> list[Target]:
    return [Target([LengthGoal(count)]) for count in random.Random(0).sample(range(10, 41), 31)]


def pos_targets(count: int = 100, seed: int = 0) -> list[Target]:
    return syntax.tag_lists(e2e.sentences(_rows(count, seed)))


def tree_targets(count: int = 100, seed: int = 5) -> list[Target]:
    return syntax.trees(e2e.sentences(_rows(count, seed)))


def span_targets(count: int = 100, seed: int = 6) -> list[Target]:
    return syntax.spans(e2e.sentences(_rows(count, seed)), seed)


def semantic_targets() -> list[Target]:
    """Every value that a dev sentence states."""
    pairs = sorted({pair for row in e2e.tuning_rows() for pair in expressed(*row).items()})
    return [Target([SemanticGoal(dict([p]))]) for p in random.Random(0).sample(pairs, len(pairs))]


def three_value_targets(count: int = 60) -> list[Target]:
    return [Target([_some(row.meaning, 3, i)]) for i, row in enumerate(_rows(count, 1, fields=3))]


def semantic_pos_targets(count: int = 60) -> list[Target]:
    return [
        Target([_some(row.meaning, 1, i), PosGoal(TAGGER([row.tokens])[0])], row.tokens)
        for i, row in enumerate(_rows(count, 2, fields=1))
    ]


def semantic_tree_targets(count: int = 60) -> list[Target]:
    return [
        Target([_some(row.meaning, 1, i), TreeGoal(PARSER([row.tokens])[0])], row.tokens)
        for i, row in enumerate(_rows(count, 7, fields=1))
    ]


def include_targets(count: int = 60) -> list[Target]:
    """Runs of one to three words, as they come in dev sentences, unknown words and all."""
    rng, targets = random.Random(3), []
    for tokens in e2e.sentences(_rows(count, 3)):
        size = rng.randint(1, 3)
        runs = [tokens[i : i + size] for i in range(len(tokens) - size + 1)]
        whole = [run for run in runs if run[0].isalnum() and run[-1].isalnum()]
        targets.append(Target([goal_of(f"include={detokenize(rng.choice(whole))}")]))
    return targets


def exclude_targets(count: int = 25) -> list[Target]:
    """The commonest words and word pairs, which are the hardest to do without."""
    targets = []
    for size in (1, 2):
        runs = Counter(
            " ".join(tokens[i : i + size]).lower()
            for tokens in e2e.sentences(e2e.tuning_rows())
            for i in range(len(tokens) - size + 1)
            if all(map(str.isalpha, tokens[i : i + size]))
        )
        targets += [Target([goal_of(f"exclude={run}")]) for run, _ in runs.most_common(count)]
    return random.Random(4).sample(targets, len(targets))
