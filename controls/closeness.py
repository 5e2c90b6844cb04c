"""How near an edited text is to its source, by the Diffusion-LM alone.

    -log p(the same text | w) = PRICE · edits + DRIFT Σ_paired d + LOSS Σ_cut d + NEW Σ_added d

d is how differently the model reads a word in its context from its counterpart in the other text,
or from the nearest word there if it has none. So a cut that breaks the sentence, or changes its
point, shows in the words that stay.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, PAD, START

PRICE, PLACE = 0.6, 2  # nats for each word changed; and each place changed counts as so many more
DRIFT, LOSS, NEW = 3.5, 1.5, 4.5


@torch.no_grad()
def closeness(bundle: Bundle, source: str, texts: Sequence[str]) -> list[float]:
    old, *others = (
        [START, *bundle.vocabulary.encode(tokenize(text))[: bundle.max_length], END]
        for text in (source, *texts)
    )
    own, *read = _read(bundle, [old, *others])
    unit = (1 - own @ own.T).mean()  # between two words of one sentence
    return [
        -_distance(bundle, old, new, (1 - own @ vectors.T).clamp(min=0) / unit)
        for new, vectors in zip(others, read, strict=True)
    ]


def _read(bundle: Bundle, canvases: list[list[int]]) -> list[Tensor]:
    """A unit vector for each slot. A text's padding does not depend on the other texts."""
    widths = [bundle.denoiser.padded_width(len(canvas)) for canvas in canvases]
    read: dict[int, Tensor] = {}
    for width in set(widths):
        rows = {i: canvas for i, canvas in enumerate(canvases) if widths[i] == width}
        ids = torch.tensor([row + [PAD] * (width - len(row)) for row in rows.values()])
        ids = ids.to(bundle.device)
        vectors = F.normalize(bundle.denoiser.in_context(ids, ids != PAD).float(), dim=1).cpu()
        read.update(zip(rows, vectors.split([*map(len, rows.values())]), strict=True))
    return [read[i] for i in range(len(canvases))]


def _distance(bundle: Bundle, old: list[int], new: list[int], d: Tensor) -> float:
    """`d` has a row for each slot of the `old` canvas, and a column for each of the `new`."""
    one, other = ([bundle.vocabulary[i].casefold() for i in ids] for ids in (old, new))
    lost, added, total = d.amin(1), d.amin(0), 0.0
    for edit, a, b, i, j in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
        total += PRICE * (PLACE + max(b - a, j - i)) * (edit != "equal")
        if b - a == j - i:
            total += DRIFT * float(d[a:b, i:j].trace())
        else:
            total += float(LOSS * lost[a:b].sum() + NEW * added[i:j].sum())
    return total
