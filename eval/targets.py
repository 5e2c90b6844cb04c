"""Targets made from dev sentences that no published table uses, each with its judge."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ctrlgen.classifiers.upos import spacy_tags
from ctrlgen.controls.phrase import occurs
from ctrlgen.eval import e2e
from ctrlgen.eval.meaning import expressed, expresses
from ctrlgen.eval.metrics import Tokens, tag_accuracy
from ctrlgen.text.tokens import detokenize


class Goal(NamedTuple):
    """One control, and how a judge scores text against it."""

    spec: str
    # Scores from 0 to 1, by measure. The last one says whether the control is met in full.
    judge: Callable[[Tokens], dict[str, float]]
    # Whether a human sentence is a peer for variety. None where the goal fixes the syntax.
    peer: Callable[[Tokens], bool] | None


class Target(NamedTuple):
    goals: Sequence[Goal]
    source: Tokens | None = None  # the sentence whose syntax it fixes


def length(count: int) -> Goal:
    def judge(tokens: Tokens) -> dict[str, float]:
        return {"length within 2": abs(len(tokens) - count) <= 2, "length": len(tokens) == count}

    return Goal(f"length={count}", judge, lambda tokens: len(tokens) == count)


def pos(tags: Sequence[str], open_ended: bool = False) -> Goal:
    def judge(tokens: Tokens) -> dict[str, float]:
        (found,) = spacy_tags([tokens])
        accuracy = tag_accuracy(found, tags)
        return {"tags": accuracy, "all tags": accuracy == 1 and (open_ended or found == list(tags))}

    return Goal("pos=" + ",".join([*tags] + ["..."] * open_ended), judge, None)


def _yes_or_no(name: str, value: str, test: Callable[[Tokens], bool]) -> Goal:
    return Goal(f"{name}={value}", lambda tokens: {name: test(tokens)}, test)


def semantic(values: dict[str, str]) -> Goal:
    spec = ",".join(f"{field}:{value}" for field, value in values.items())
    return _yes_or_no("semantic", spec, lambda t: all(expresses(t, *v) for v in values.items()))


def phrase(name: str, words: Tokens) -> Goal:
    def test(tokens: Tokens) -> bool:
        found = occurs([w.lower() for w in words], [token.lower() for token in tokens])
        return found == (name == "include")

    return _yes_or_no(name, detokenize(words), test)


def _rows(count: int, seed: int, fields: int = 0) -> list[e2e.Row]:
    """Random dev rows, with their meanings cut down to at least `fields` stated values."""
    rows = random.Random(seed).sample(e2e.tuning_rows(), 4 * count)
    stated = (e2e.Row(row.tokens, expressed(*row)) for row in rows if len(row.tokens) <= 62)
    return [row for row in stated if len(row.meaning) >= fields][:count]


def _some(meaning: dict[str, str], count: int, seed: int) -> dict[str, str]:
    return dict(random.Random(seed).sample(sorted(meaning.items()), count))


def length_targets() -> list[Target]:
    return [Target([length(count)]) for count in random.Random(0).sample(range(10, 41), 31)]


def pos_targets(count: int = 100, seed: int = 0) -> list[Target]:
    sentences = e2e.sentences(_rows(count, seed))
    return [Target([pos(t)], s) for s, t in zip(sentences, spacy_tags(sentences), strict=True)]


def semantic_targets() -> list[Target]:
    """Every value that a dev sentence states."""
    pairs = sorted({pair for row in e2e.tuning_rows() for pair in expressed(*row).items()})
    return [Target([semantic(dict([pair]))]) for pair in random.Random(0).sample(pairs, len(pairs))]


def three_value_targets(count: int = 60) -> list[Target]:
    rows = enumerate(_rows(count, 1, fields=3))
    return [Target([semantic(_some(row.meaning, 3, i))]) for i, row in rows]


def semantic_pos_targets(count: int = 60) -> list[Target]:
    return [
        Target([semantic(_some(row.meaning, 1, i)), pos(spacy_tags([row.tokens])[0])], row.tokens)
        for i, row in enumerate(_rows(count, 2, fields=1))
    ]


def include_targets(count: int = 60) -> list[Target]:
    """Runs of one to three words, as they come in dev sentences, unknown words and all."""
    rng, targets = random.Random(3), []
    for tokens in e2e.sentences(_rows(count, 3)):
        size = rng.randint(1, 3)
        runs = [tokens[i : i + size] for i in range(len(tokens) - size + 1)]
        whole = [run for run in runs if run[0].isalnum() and run[-1].isalnum()]
        targets.append(Target([phrase("include", rng.choice(whole))]))
    return targets


def exclude_targets(count: int = 25) -> list[Target]:
    """The commonest words and word pairs, which are the hardest to do without."""
    targets = []
    for size in (1, 2):
        runs = Counter(
            tuple(word.lower() for word in tokens[i : i + size])
            for tokens in e2e.sentences(e2e.tuning_rows())
            for i in range(len(tokens) - size + 1)
            if all(map(str.isalpha, tokens[i : i + size]))
        )
        targets += [Target([phrase("exclude", run)]) for run, _ in runs.most_common(count)]
    return random.Random(4).sample(targets, len(targets))
