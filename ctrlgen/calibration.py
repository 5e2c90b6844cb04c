"""Finding the guidance weight that a newly trained control needs.

Under a sign step, a weight only decides who wins each coordinate: the control, the fluency term or
another control. Success rises with it and then levels off, and beyond that point it only takes
the say away from the others. So the calibrated weight is the smallest that gets near the top.
"""

from collections.abc import Sequence

from ctrlgen.control import Control
from ctrlgen.lm import DiffusionLM

FACTORS = (1 / 32, 1 / 4, 2.0, 16.0)
TOLERANCE = 0.07  # two trials in 32. Too low a weight costs more than too high a one
DRAFT_ONLY = {"repair": 0, "best_of": 1, "hints": False}  # a weight would scale the hints too


def success_by_weight(lm: DiffusionLM, controls: Sequence[Control]) -> dict[float, float]:
    """The share of `controls` that one sample each meets, by its own verdict, for each weight."""
    shares = {}
    for factor in FACTORS:
        plans = [lm.plan(factor * control, "default", **DRAFT_ONLY) for control in controls]
        shares[factor] = sum(sample.satisfied for sample in lm.stream(plans, seed=0)) / len(plans)
    return shares


def sufficient_weight(success: dict[float, float]) -> float:
    if max(success.values()) - min(success.values()) <= TOLERANCE and max(success.values()) < 0.5:
        return 1.0  # the trial tells nothing
    return min(w for w, share in success.items() if share >= max(success.values()) - TOLERANCE)
