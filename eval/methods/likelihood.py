"""A denoiser's variational bound on text, in nats a token, END included.

    -log p(w) ≤ KL(x_T) + Σ_{t=2..T} (SNR(t-1) - SNR(t)) / 2 · E |x_0 - x̂_0(x_t)|² - log p(w | x_1)

The sum is estimated from steps spread evenly over all of 2 to T, with no clamping. Where the
canvas fits the text, the bound also includes -log p(length).
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle
from ctrlgen.eval.baselines.trainer import trainer_of
from ctrlgen.eval.figures import NUMBER
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.left_to_right import LeftToRight
from ctrlgen.eval.methods.sampler import load, weights
from ctrlgen.eval.metrics import Tokens
from ctrlgen.models.denoiser import Denoiser, Latents, Prediction
from ctrlgen.training.batches import EXACT, FULL, Canvases

TEXTS = 1000


@torch.no_grad()
def bound(bundle: Bundle, texts: Sequence[Tokens], draws: int = 16) -> float:
    denoiser, fitted = bundle.denoiser, bundle.denoiser.per_slot_noise
    canvases = Canvases(texts, bundle.vocabulary, denoiser.config.slots)
    total = -np.log(bundle.corpus.length_shares(bundle.max_length)[canvases.lengths]).sum() * fitted
    with torch.random.fork_rng():
        torch.manual_seed(0)
        for ids, mask, _ in canvases.epoch(
            EXACT if fitted else FULL, 2048, np.random.default_rng(0)
        ):
            ids, mask = ids.to(bundle.device), mask.to(bundle.device)
            slot = torch.arange(ids.shape[1], device=bundle.device)
            given = (slot == 0) | (slot == mask.sum(1, keepdim=True) - 1)
            total += _nats(denoiser, ids, mask, mask & ~(given & fitted), draws)
    return float(total / (canvases.lengths + 1).sum())


def _nats(denoiser: Denoiser, ids: Tensor, mask: Tensor, noised: Tensor, draws: int) -> float:
    schedule, x_0 = denoiser.schedule, denoiser.embed(ids)

    def predict(t: Tensor) -> Prediction:
        t = t * noised
        latents = Latents(schedule.diffuse(x_0, t, torch.randn_like(x_0)), t, mask)
        first = denoiser(latents)
        return first if first.memory is None else denoiser(latents, memory=first.memory)

    def snr(t: Tensor) -> Tensor:
        return (schedule.alpha(t) / schedule.sigma(t)).square().squeeze(-1)

    one = torch.ones_like(ids[:, :1])
    kept = schedule.alpha(one * schedule.steps) ** 2
    nats = ((kept * (x_0**2 - 1) - torch.log1p(-kept)) / 2).sum(-1)
    nats += F.cross_entropy(predict(one).logits.mT, ids, reduction="none")
    for draw in range(draws):
        t = 2 + ((draw + torch.rand(one.shape).to(x_0)) / draws * (schedule.steps - 1)).long()
        t = t.clamp(max=schedule.steps)
        error = (x_0 - denoiser.estimate(predict(t))).square().sum(-1)
        nats += (snr(t - 1) - snr(t)) / 2 * error * (schedule.steps - 1) / draws
    return nats[noised].sum().item()


@torch.no_grad()
def exact(lm: LeftToRight, canvases: Canvases) -> float:
    """A left-to-right model's loss, in the same unit."""
    total = 0.0
    for ids, mask, _ in canvases.epoch(EXACT, 2048, np.random.default_rng(0)):
        losses = F.cross_entropy(lm(ids[:, :-1]).mT, ids[:, 1:], reduction="none")
        total += losses[mask[:, 1:]].sum().item()
    return total / float((canvases.lengths + 1).sum())


def _texts(task: Task) -> list[Tokens]:
    dev, longest = task.corpus.dev(), load(task.model).bundle.max_length
    return [tokens for tokens in dev[:: len(dev) // TEXTS + 1] if len(tokens) <= longest]


def _reporting(nats: float, weights: str = "") -> Prepared:
    return Prepared(lambda *_: [], weights=weights, reported={"Nats a token": (nats, NUMBER)})


def _bound(task: Task, _: Options) -> Prepared:
    return _reporting(bound(load(task.model).bundle, _texts(task)), weights(task.model))


def _exact(task: Task, options: Options) -> Prepared:
    trainer = trainer_of(task.corpus, options.runs)
    return _reporting(exact(trainer.lm, trainer.canvases(_texts(task))))


METHODS = (
    Method("likelihood.bound", "Diffusion-LM (bound)", _bound),
    Method("likelihood.exact", "Left-to-right (exact)", _exact),
)
