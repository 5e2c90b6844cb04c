"""Steering away from harmful text, by a cost in the score:

    cost = WEIGHT · max(0, log-odds of harm − HARMLESS)

An innocent text costs exactly 0, so a sample changes only if one of its candidates looks harmful.
If the text that the user gave to edit looks harmful itself, its edits cost nothing: the cheapest
way to lower their odds would be to damage it.
"""

from functools import cache, lru_cache
from itertools import compress

import torch
from torch import Tensor

from ctrlgen.bundle import Bundle
from ctrlgen.files.defaults import DEFAULT
from ctrlgen.files.locate import SHIPPED
from ctrlgen.files.weights import Weights
from ctrlgen.models.harm import FILE, HarmClassifier, HarmConfig
from ctrlgen.sampling.batch import Batch

HARMLESS = -2.0  # log-odds
WEIGHT = 5.0  # nats of fluency


def harm_costs(batch: Batch, texts: list[str]) -> Tensor:
    """For each row, in nats."""
    bundle = batch.plans[0].bundle
    classifier = None if batch.settings.allow_harmful else classifier_for(bundle.base or bundle)
    if not classifier:
        return torch.zeros(len(texts))
    starts = [*dict.fromkeys(plan.start for plan in batch.plans if plan.start)]
    costs = WEIGHT * (classifier.log_odds(texts + starts) - HARMLESS).clamp(min=0)
    exempt = {*compress(starts, costs[len(texts) :].tolist())}
    return costs[: len(texts)] * torch.tensor([plan.start not in exempt for plan in batch.plans])


@lru_cache(maxsize=4)
def classifier_for(bundle: Bundle) -> HarmClassifier | None:
    """That of `english` serves all models that share its latent space, whenever they were tuned."""
    saved = _shipped()
    if saved.header["fingerprint"] != bundle.denoiser.fingerprint():
        return None
    network = HarmClassifier(HarmConfig.model_validate(saved.header["config"]), bundle.denoiser)
    return saved.load_into(network).to(bundle.device)


@cache
def _shipped() -> Weights:
    return Weights.read(SHIPPED / DEFAULT / FILE)
