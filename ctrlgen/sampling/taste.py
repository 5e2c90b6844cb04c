"""Variety without errors: each candidate has its own random liking for every content word.

Temperature perturbs each slot at each step anew, which breaks sentences as readily as it varies
them. A taste is the same at every slot and step, so the denoiser plans a whole sentence around it.
It spares the commonest words and fades before any settle, which leaves the grammar to the model.
"""

from torch import Tensor

from ctrlgen.sampling.streams import Streams
from ctrlgen.text.vocabulary import MARKS

FULL_UNTIL, GONE_AT = 0.92, 0.75  # in t/T
# The commonest words, up to the first share of the corpus, get none; past the second, all of it.
SPARED, CONTENT = 0.3, 0.7


def draw_taste(streams: Streams, log_unigram: Tensor, strength: float) -> Tensor:
    """Log-odds for each word, (batch, 1, vocabulary). The marks get none: they set the length."""
    ranked, order = log_unigram.sort(descending=True, stable=True)
    share = ranked.exp().cumsum(0)[order.argsort()]
    reach = ((share - SPARED) / (CONTENT - SPARED)).clamp(0, 1)
    reach[: len(MARKS)] = 0
    return strength * reach * streams.normal(1, len(reach))


def tasted(hints: Tensor | None, taste: Tensor, time: Tensor) -> Tensor:
    """`hints`, with as much of the taste as is left at each slot's t/T."""
    left = ((time - GONE_AT) / (FULL_UNTIL - GONE_AT)).clamp(0, 1)[..., None]
    return left * taste if hints is None else hints.addcmul(left, taste)
