"""Refine: write the stretch around a text's worst word anew, and keep it if the score rises."""

from collections.abc import Sequence
from itertools import count, islice

from ctrlgen.sampling.batch import Candidate, Watcher
from ctrlgen.sampling.draft import draft
from ctrlgen.sampling.edits import edits
from ctrlgen.sampling.score import Scored, score


def refine(texts: Sequence[Scored], watch: Watcher | None) -> list[Scored]:
    best = list(texts)
    for turn in count(1):
        due = [
            (i, text) for i, text in enumerate(best) if turn <= text.candidate.plan.settings.repair
        ]
        blanks = [(i, e) for i, text in due if not text.good_enough for e in _edits(text, turn)]
        if not blanks:
            break
        written = draft([blank for _, blank in blanks], watch, turn)
        pairs = zip(blanks, written, strict=True)
        new = [(i, edit) for (i, _), edit in pairs if edit.ids != best[i].candidate.ids]
        scored = score([edit._replace(key=best[i].candidate.key) for i, edit in new])
        for (i, _), edit in zip(new, scored, strict=True):
            best[i] = max(best[i], edit, key=lambda text: text.rank)
    return best


def _edits(scored: Scored, turn: int) -> list[Candidate]:
    plan, key, calls, _ = scored.candidate
    texts = islice(edits(scored, key.generator(turn, 0)), plan.settings.edits)
    return [
        Candidate(plan, key._replace(edit=number), calls, plan.canvas(text))
        for number, text in enumerate(texts)
    ]
