"""A few plain samples from a denoiser that is still in training."""

from ctrlgen.bundle import Bundle
from ctrlgen.control import Composition
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.sampling.loop import sample
from ctrlgen.sampling.plan import make_plan
from ctrlgen.sampling.search import Draw
from ctrlgen.text.corpus import CorpusSummary
from ctrlgen.text.vocabulary import Vocabulary

COUNT = 3
PLAIN = {"best_of": 1, "repair": 0, "pin_end": False}


def preview(denoiser: Denoiser, vocabulary: Vocabulary, length: int) -> list[str]:
    """Sentences of about `length` tokens, from the same noise every time."""
    bundle = Bundle(denoiser, vocabulary, CorpusSummary.of([["."] * length] * 100))
    plan = make_plan(Composition(), bundle, "default", PLAIN)
    return [found.text for found in sample([Draw(plan, 0, 0, i) for i in range(COUNT)])]
