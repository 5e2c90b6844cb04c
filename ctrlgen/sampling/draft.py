"""Draft: write a canvas's OPEN slots, at once or block by block, with either decoder."""

from collections.abc import Sequence

from torch import Tensor

from ctrlgen.models.state import OPEN
from ctrlgen.sampling.batch import Batch, Candidate, Watcher, close, in_batches
from ctrlgen.sampling.diffusion import reverse_chain
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.unmask import unmask
from ctrlgen.text.vocabulary import END

DECODERS = {"diffusion": reverse_chain, "reveal": unmask}
EDIT_TEMPERATURE = 0.6  # much lower, and an edit would only write the same words again
FEW = 24  # a slot with no more choices than this holds a required word, in some form and case


def draft(candidates: Sequence[Candidate], watch: Watcher | None, turn: int = 0) -> list[Candidate]:
    """The candidates, written. A `turn` after the first is an edit, with randomness of its own."""
    texts = in_batches(_edit if turn else _write, candidates, (turn,), watch)
    pairs = zip(candidates, texts, strict=True)
    return [
        candidate._replace(ids=candidate.plan.canvas(ids[1 : ids.index(END)]))
        for candidate, ids in pairs
    ]


def _write(batch: Batch) -> list[list[int]]:
    """The denoiser sees the whole canvas, but only the active block changes."""
    words, settings = _anchored(batch), batch.settings
    unwritten, decode = words == OPEN, DECODERS[settings.decoder]
    block = (unwritten.cumsum(1) - 1) // (settings.block_size or words.shape[1])
    for number in range(int(block.max()) + 1):
        active = unwritten & (block == number)
        rows = active.any(1).nonzero().flatten().tolist()
        words[rows] = decode(batch.select(rows), words[rows], active[rows], settings.temperature)
    return close(words).tolist()


def _edit(batch: Batch) -> list[list[int]]:
    """A few slots take fewer calls to unmask than a chain has steps."""
    words = _anchored(batch)
    return unmask(batch, words, words == OPEN, EDIT_TEMPERATURE).tolist()


def _anchored(batch: Batch) -> Tensor:
    """The canvases with their required words in place, so that the rest is planned around them.

    Each is placed in view of those before it. Placed at once, they huddle: "a crop wheat field".
    """
    words = batch.ids.clone()
    rows = [i for i, plan in enumerate(batch.plans) if plan.anchors and OPEN in words[i]]
    while rows:
        some, blank = batch.select(rows), words[rows]
        prediction = some.predict(batch.denoiser.masked(blank, blank == OPEN, some.mask), blank)
        drawn, unfinished = some.draw(blank, prediction.logits, temperature=1), []
        for i, plan, rng, ids in zip(rows, some.plans, some.generators, drawn, strict=True):
            due = [slot for slot in _required(plan, ids.tolist()) if words[i, slot] == OPEN]
            if len(due) > 1 and not plan.templates:
                due = [due[rng.integers(len(due))]]
                unfinished.append(i)
            words[i, due] = ids[due]
        rows = unfinished
    return words


def _required(plan: Plan, ids: list[int]) -> list[int]:
    text = ids[1 : ids.index(END)]
    held = plan.lattice.held(text, FEW)
    return [k + 1 for k, word in enumerate(text) if held[k] and word in plan.anchors]
