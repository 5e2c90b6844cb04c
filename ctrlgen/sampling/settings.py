"""The sampler's settings, and the presets that give them defaults."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import Field, ValidationError

from ctrlgen.config import Config
from ctrlgen.errors import InputError, describe, unknown


class Settings(Config):
    """Each field is a keyword of `generate` and a flag of `ctrlgen generate`."""

    steps: int = Field(32, ge=1, le=100_000, description="reverse steps")
    stop: float = Field(0.2, ge=0, lt=1, description="t/T at which the words count as settled")
    temperature: float = Field(0.3, ge=0, le=100, description="of the word that a step clamps to")
    clamp: bool = Field(True, description="snap each step's estimate to word embeddings")
    fluency_weight: float = Field(0.01, ge=0, description="λ; lower lets controls push harder")
    step_size: float = Field(0.1, gt=0, le=100, description="how far each guidance step moves")
    guidance_steps: int = Field(3, ge=0, le=1000, description="sign steps in each reverse step")
    hints: bool = Field(True, description="show the denoiser the controls' word-level evidence")
    pin_end: bool = Field(True, description="fix the length first, instead of steering toward it")
    repair: int = Field(2, ge=0, le=1000, description="rounds of redrawing the worst words")
    best_of: int = Field(2, ge=1, le=1000, description="candidates drawn for each sample")
    canvas: int | None = Field(None, ge=2, description="slots to decode; by default, what fits")
    full_canvas: bool = Field(False, description="without --canvas, decode all the model's slots")


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    # The published sampler.
    "paper": {
        "steps": 200,
        "stop": 0.0,
        "temperature": 0.0,
        "fluency_weight": 0.01,
        "step_size": 0.1,
        "hints": False,
        "pin_end": False,
        "repair": 0,
        "best_of": 1,
        "full_canvas": True,
    },
}
# Repair and selection hide single words, which only a model with per-slot noise understands.
_UNIFORM_NOISE = {"repair": 0, "best_of": 1, "full_canvas": True, "stop": 0.0, "temperature": 0.0}


def resolve(
    preset: str,
    suggestions: Iterable[Mapping[str, Any]],
    overrides: Mapping[str, Any],
    per_slot_noise: bool,
) -> Settings:
    """The preset, then the controls' suggestions (the largest of each), then the user's own."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    for name in overrides.keys() - Settings.model_fields.keys():
        raise unknown("setting", name, Settings.model_fields)
    suggested: dict[str, Any] = {}
    for suggestion in suggestions:
        suggested |= {k: max(v, suggested.get(k, v)) for k, v in suggestion.items()}
    chosen = {name: value for name, value in overrides.items() if value is not None}
    limits = {} if per_slot_noise else _UNIFORM_NOISE
    try:
        settings = Settings.model_validate(PRESETS[preset] | suggested | limits | chosen)
    except ValidationError as error:
        raise InputError(f"bad setting, {describe(error)}.") from error
    if not per_slot_noise and (
        settings.repair or settings.canvas is not None or not settings.full_canvas
    ):
        raise InputError(
            "a model of the paper recipe has one noise level on a canvas of one width, so it "
            "cannot repair or change its canvas. Leave those settings out."
        )
    return settings
