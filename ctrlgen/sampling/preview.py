"""A few plain samples from a denoiser that is still in training."""

import torch

from ctrlgen.control import Composition
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.sampling.decoding import decode
from ctrlgen.sampling.job import Job
from ctrlgen.sampling.settings import Settings
from ctrlgen.sampling.streams import Key, Streams
from ctrlgen.state import OPEN
from ctrlgen.text.tokens import detokenize
from ctrlgen.text.vocabulary import START, Vocabulary

COUNT = 3


@torch.no_grad()
def preview(denoiser: Denoiser, vocabulary: Vocabulary, length: int) -> list[str]:
    """Sentences of about `length` tokens, from the same noise every time, with no repair."""
    slots = denoiser.config.slots
    if denoiser.per_slot_noise:
        slots = min(slots, length + 5)
    settings = Settings(temperature=0, stop=0, variety=0)
    streams = Streams([Key(0, draw, 0, 0) for draw in range(COUNT)], denoiser.table.device)
    sketches = [[START] + [OPEN] * (slots - 1)] * COUNT
    job = Job(denoiser, settings, streams, sketches, [Composition()] * COUNT, [[]] * COUNT, slots)
    ids = decode(job)
    return [detokenize(vocabulary.decode(row)) for row in ids.tolist()]
