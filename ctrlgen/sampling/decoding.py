"""Writing a whole canvas, at once or block by block, with either decoder."""

from torch import Tensor

from ctrlgen.sampling.chain import close, reverse_chain
from ctrlgen.sampling.job import Job
from ctrlgen.sampling.reveal import reveal
from ctrlgen.sampling.taste import draw_taste

DECODERS = {"diffusion": reverse_chain, "reveal": reveal}


def decode(job: Job) -> Tensor:
    """The denoiser sees the whole canvas, but only the active block changes.

    Blocks are counted over the slots to be written, so given text takes up none of them.
    """
    words, settings = job.sketch, job.settings
    if settings.variety:
        job.begin("draft")
        strengths = [
            settings.variety * settings.variety_kept**k.candidate for k in job.streams.keys
        ]
        job.taste = draw_taste(job.streams, job.denoiser.log_unigram, strengths)
    block = (job.editable.cumsum(1) - 1) // (settings.block_size or words.shape[1])
    for number in range(int(block.max()) + 1):
        job.begin("draft", number)
        active = job.editable & (block == number)
        words = DECODERS[settings.decoder](job, words, active, settings.steps)
    return close(words)
