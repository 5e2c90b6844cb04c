"""Writing a canvas's OPEN slots, at once or block by block, with either decoder."""

from collections.abc import Sequence

from torch import Tensor

from ctrlgen.models.state import OPEN
from ctrlgen.sampling.batch import Batch, Candidate, Row, Watcher, close, in_batches
from ctrlgen.sampling.diffusion import reverse_chain
from ctrlgen.sampling.reveal import reveal
from ctrlgen.text.vocabulary import END

DECODERS = {"diffusion": reverse_chain, "reveal": reveal}
ANCHOR_CALLS = 4


def draft(candidates: Sequence[Candidate], watch: Watcher | None = None) -> list[Candidate]:
    """The candidates, written."""
    texts = iter(in_batches(_write, [c for c in candidates if OPEN in c.ids], watch, hinted=True))
    return [Candidate.of(*c[:3], next(texts)) if OPEN in c.ids else c for c in candidates]


def _write(batch: Batch) -> list[list[int]]:
    """The denoiser sees the whole canvas, but only the active block changes."""
    words, settings = _anchored(batch), batch.settings
    # An edit opens only a few slots, which take fewer calls to reveal than a chain has steps.
    decode = reveal if batch.rows[0].candidate.key.edit else DECODERS[settings.decoder]
    unwritten = words == OPEN
    block = (unwritten.cumsum(1) - 1) // (settings.block_size or words.shape[1])
    for number in range(int(block.max()) + 1):
        active = unwritten & (block == number)
        rows = active.any(1).nonzero().flatten().tolist()
        words[rows] = decode(batch.select(rows), words[rows], active[rows])
    written = zip(batch.rows, close(words).tolist(), strict=True)
    return [row.text or ids[1 : ids.index(END)] for row, ids in written]


def _anchored(batch: Batch) -> Tensor:
    """The canvases with their required words in place, so that the rest is planned around them.

    They are placed over several calls, each given those already placed. Placed in one call, they
    tend to land side by side, as in "a crop wheat field".
    """
    words = batch.ids.clone()
    rows = [i for i, plan in enumerate(batch.plans) if plan.anchors]
    for calls_left in range(ANCHOR_CALLS, 0, -1):
        if not rows:
            break
        some, blank = batch.select(rows), words[rows]
        drawn, unfinished = some.draw(blank, some.predict_masked(blank), temperature=1), []
        for i, row, ids in zip(rows, some.rows, drawn, strict=True):
            due = _required(row, words[i].tolist())
            slots = _first_of(due, row, calls_left)
            words[i, slots] = ids[slots]
            unfinished += [i] * (len(slots) < len(due))
        rows = unfinished
    return words


def _first_of(due: list[int], row: Row, calls_left: int) -> list[int]:
    """Which of the `due` slots to fill in this call.

    If this draw and the candidate's initial text have the same required word in a slot, the
    constraints probably force it there, so it goes first. Otherwise a random share is filled.
    """
    plan, kinds = row.candidate.plan, row.candidate.plan.language.lattice.classes
    if plan.has_template or calls_left == 1:
        return due
    fixed = [
        slot for slot in due if kinds[row.text[slot - 1]] == kinds[row.candidate.text[slot - 1]]
    ]
    return fixed or row.rng.permutation(due)[: -(-len(due) // calls_left)].tolist()


def _required(row: Row, canvas: list[int]) -> list[int]:
    """The OPEN slots in which the row's latest draw has a word that a constraint needs."""
    plan = row.candidate.plan
    held = plan.language.lattice.held(row.text).nonzero()[0].tolist()
    return [i + 1 for i in held if canvas[i + 1] == OPEN and row.text[i] in plan.anchors]
