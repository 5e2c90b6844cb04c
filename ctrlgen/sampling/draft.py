"""Draft: write a canvas's OPEN slots, at once or block by block, with either decoder."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from ctrlgen.sampling.batch import Batch, Candidate, Watcher, in_batches
from ctrlgen.sampling.diffusion import close, reverse_chain
from ctrlgen.sampling.unmask import unmask
from ctrlgen.state import OPEN
from ctrlgen.text.vocabulary import END

DECODERS = {"diffusion": reverse_chain, "reveal": unmask}
FEW = 24  # a slot with no more choices than this holds a required word, in some form and case


def draft(
    candidates: Sequence[Candidate], watch: Watcher | None, turn: int = 0, steps: int | None = None
) -> list[Candidate]:
    """The candidates, written. Each `turn` of one candidate has randomness of its own."""
    texts = in_batches(partial(_write, steps=steps), candidates, (turn,), watch)
    pairs = zip(candidates, texts, strict=True)
    return [candidate._replace(ids=candidate.plan.canvas(text)) for candidate, text in pairs]


def _write(batch: Batch, steps: int | None) -> list[list[int]]:
    """The denoiser sees the whole canvas, but only the active block changes."""
    words, settings = _anchored(batch), batch.settings
    unwritten = words == OPEN
    block = (unwritten.cumsum(1) - 1) // (settings.block_size or words.shape[1])
    for number in range(int(block.max()) + 1):
        active = unwritten & (block == number)
        rows = active.any(1).nonzero().flatten().tolist()
        decode = DECODERS[settings.decoder]
        words[rows] = decode(batch.select(rows), words[rows], active[rows], steps or settings.steps)
    return [ids[1 : ids.index(END)] for ids in close(words).tolist()]


def _anchored(batch: Batch) -> Tensor:
    """The canvases with their required words in place, so that the rest is planned around them."""
    words = batch.ids.clone()
    rows = [i for i, plan in enumerate(batch.plans) if plan.anchors]
    if rows:
        some, blank = batch.select(rows), words[rows]
        prediction = some.predict(batch.denoiser.masked(blank, blank == OPEN, some.mask), blank)
        drawn = some.draw(blank, prediction.logits, temperature=1)
        for i, plan, ids in zip(rows, some.plans, drawn.tolist(), strict=True):
            text = ids[1 : ids.index(END)]
            choices = zip(text, plan.lattice.choices(text), strict=True)
            slots = [
                k for k, (word, n) in enumerate(choices, 1) if word in plan.anchors and n <= FEW
            ]
            words[i, slots] = torch.tensor(ids, device=words.device)[slots]
    return words
