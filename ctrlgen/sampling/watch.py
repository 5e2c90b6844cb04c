"""Showing the sampler's steps to a callback. Watching changes neither samples nor their counts."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ctrlgen.control import checked_log_prob
from ctrlgen.models.denoiser import Latents
from ctrlgen.sample import Step, StepCallback
from ctrlgen.sampling.job import Job
from ctrlgen.sampling.plan import Sketch
from ctrlgen.sampling.streams import Key
from ctrlgen.sampling.templates import given_tokens
from ctrlgen.state import OPEN, State
from ctrlgen.text.vocabulary import Vocabulary


def report_steps(
    on_step: StepCallback,
    vocabulary: Vocabulary,
    keys: Sequence[Key],
    sketches: Sequence[Sketch],
    job: Job,
    latents: Latents,
    words: Tensor,
    logits: Tensor,
) -> None:
    confidence, likeliest = logits.softmax(-1).max(-1)
    ids = torch.where(words == OPEN, likeliest, words).tolist()
    confidences = confidence.masked_fill(words != OPEN, 1).tolist()
    state = State(job.denoiser, latents, words)
    noise = state.sigma.tolist()
    for control, rows in job.steering.runs:
        scores = [checked_log_prob(part, state.rows(rows)) for part in control.parts]
        for i, row in enumerate(range(rows.start, rows.stop)):
            slots, given = slice(1, len(sketches[row].ids)), given_tokens(sketches[row].placed)
            step = Step(
                *keys[row][:3],
                stage=job.stage,
                words=[given.get(k, vocabulary[word]) for k, word in enumerate(ids[row][slots])],
                confidence=confidences[row][slots],
                noise=noise[row][slots],
                scores=[
                    (part.spec, terms[i].sum().item())
                    for part, terms in zip(control.parts, scores, strict=True)
                ],
            )
            on_step(step)
