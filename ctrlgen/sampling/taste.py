"""Variety without errors: each candidate has its own random liking for every word.

Temperature perturbs each slot at each step anew, which breaks sentences as readily as it varies
them. A taste is the same at every slot and step, so the denoiser plans a whole sentence around it.
It fades before the words settle, and leaves the grammar to the model.
"""

from torch import Tensor

from ctrlgen.sampling.streams import Streams
from ctrlgen.text.vocabulary import MARKS

FULL_UNTIL, GONE_AT = 0.8, 0.55  # in t/T


def draw_taste(streams: Streams, vocabulary_size: int, strength: float) -> Tensor | None:
    """Log-odds for each word, (batch, 1, vocabulary). The marks get none: they set the length."""
    if not strength:
        return None
    taste = strength * streams.normal(1, vocabulary_size)
    taste[..., : len(MARKS)] = 0
    return taste


def tasted(hints: Tensor | None, taste: Tensor, time: Tensor) -> Tensor:
    """`hints`, with as much of the taste as is left at each slot's t/T."""
    left = ((time - GONE_AT) / (FULL_UNTIL - GONE_AT)).clamp(0, 1)[..., None]
    return left * taste if hints is None else hints.addcmul(left, taste)
