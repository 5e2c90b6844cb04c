"""Variety without errors: each candidate has its own random liking for every content word.

Temperature perturbs each slot at each step anew, which breaks sentences as readily as it varies
them. A taste is the same at every slot and step, so the denoiser plans a whole sentence around it.
It spares the commonest words and fades before any settle, which leaves the grammar to the model.
"""

from collections.abc import Sequence

from torch import Tensor

from ctrlgen.sampling.streams import Streams
from ctrlgen.text.vocabulary import MARKS

# The commonest words, up to the first share of the corpus, get none; past the second, all of it.
SPARED, CONTENT = 0.3, 0.7


def content(log_unigram: Tensor) -> Tensor:
    """From 0 for the marks and the words that make the grammar, to 1 for those that are chosen."""
    ranked, order = log_unigram.sort(descending=True, stable=True)
    share = ranked.exp().cumsum(0)[order.argsort()]
    share[: len(MARKS)] = 0
    return ((share - SPARED) / (CONTENT - SPARED)).clamp(0, 1)


def draw_taste(streams: Streams, log_unigram: Tensor, strengths: Sequence[float]) -> Tensor:
    """Log-odds for each word, (batch, 1, vocabulary). The marks get none: they set the length."""
    reach = content(log_unigram)
    return reach.new_tensor(strengths)[:, None, None] * reach * streams.normal(1, len(reach))


def tasted(hints: Tensor | None, taste: Tensor, time: Tensor, gone_at: float) -> Tensor:
    """`hints`, with the taste that is left at each slot's t/T. It is whole for the first third."""
    left = (1.5 * (time - gone_at) / (1 - gone_at)).clamp(0, 1)[..., None]
    return left * taste if hints is None else hints.addcmul(left, taste)
