"""The sampler's settings, and the presets that give them defaults."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import Field, ValidationError

from ctrlgen.config import Config
from ctrlgen.errors import InputError, describe, unknown


class Settings(Config):
    """Each field is a keyword of `generate` and a flag of `ctrlgen generate`."""

    decoder: Literal["diffusion", "reveal"] = Field(
        "diffusion", description="denoise every slot, or unmask the most confident ones"
    )
    block_size: int | None = Field(None, ge=1, description="decode this many slots at a time")
    steps: int = Field(36, ge=1, le=100_000, description="denoiser calls, for each block")
    stop: float = Field(0.55, ge=0, lt=1, description="t/T at which the words count as settled")
    temperature: float = Field(0.15, ge=0, le=100, description="of the word that a step clamps to")
    variety: float = Field(1.5, ge=0, le=100, description="strength of a sample's taste in words")
    variety_until: float = Field(0.75, ge=0, lt=1, description="t/T by which the taste has faded")
    variety_kept: float = Field(1.0, ge=0, le=1, description="its share for each further candidate")
    clamp: bool = Field(True, description="snap each step's estimate to word embeddings")
    fluency_weight: float = Field(0.01, ge=0, description="λ; lower lets controls push harder")
    step_size: float = Field(0.25, gt=0, le=100, description="how far each guidance step moves")
    guidance_steps: int = Field(3, ge=0, le=1000, description="sign steps in each reverse step")
    guidance_slack: float = Field(
        1.5, ge=0, description="skip guidance while no control costs the text this many nats"
    )
    hints: bool = Field(True, description="show the denoiser the controls' word-level evidence")
    pin_end: bool = Field(True, description="fix the length first, instead of steering toward it")
    repair: int = Field(3, ge=0, le=1000, description="most rounds of redrawing the worst words")
    best_of: int = Field(4, ge=1, le=1000, description="most candidates drawn for each sample")
    tolerance: float = Field(
        5.0, ge=0, description="stop drawing and repairing below this many nats of surprise"
    )
    swap: float = Field(
        0.0, ge=0, le=100, description="at the end, swap among words at most this many nats apart"
    )
    shortlist: float = Field(0.4, gt=0, le=1, description="share of them that a control picks from")
    gap: int | None = Field(None, ge=1, description="tokens in each gap; by default, what fits")
    canvas: int | None = Field(None, ge=2, description="slots to decode; by default, what fits")
    full_canvas: bool = Field(False, description="without --canvas, decode all the model's slots")


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "fast": {"steps": 16, "guidance_steps": 1, "variety": 0.5, "best_of": 1, "repair": 0},
    "best": {"variety": 1.2, "best_of": 8, "repair": 5, "tolerance": 3.0},
    # The published sampler.
    "paper": {
        "steps": 200,
        "stop": 0.0,
        "temperature": 0.0,
        "variety": 0.0,
        "fluency_weight": 0.01,
        "step_size": 0.1,
        "guidance_slack": 0.0,
        "hints": False,
        "pin_end": False,
        "repair": 0,
        "best_of": 1,
        "tolerance": 0.0,
        "shortlist": 1.0,
        "gap": 10,
        "full_canvas": True,
    },
}
# Repair and fluency scores hide single words, which takes a model with per-slot noise.
_UNIFORM_NOISE = {
    "repair": 0,
    "tolerance": 0.0,
    "shortlist": 1.0,
    "full_canvas": True,
    "stop": 0.0,
    "temperature": 0.0,
    "variety": 0.0,
}
# Reveal and blockwise decoding commit to their words, so they take no taste, and repair and select
# only where asked.
_COMMITTED = {"repair": 0, "best_of": 1}


def resolve(
    preset: str,
    suggestions: Iterable[Mapping[str, Any]],
    overrides: Mapping[str, Any],
    per_slot_noise: bool,
) -> Settings:
    """The preset, then the controls' suggestions, then the user's own."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    for name in overrides.keys() - Settings.model_fields.keys():
        raise unknown("setting", name, Settings.model_fields)
    chosen = {name: value for name, value in overrides.items() if value is not None}
    suggested = _merge(suggestions, chosen.get("decoder", None if per_slot_noise else "diffusion"))
    limits = {} if per_slot_noise else _UNIFORM_NOISE
    in_order = (suggested | chosen).get("decoder") == "reveal" or "block_size" in chosen
    if in_order:
        suggested = _COMMITTED | suggested | {"variety": 0.0}
    defaults = PRESETS[preset] | suggested | limits
    if (defaults | chosen).get("repair") == 0:  # swapping only gives back what repair takes
        defaults["swap"] = 0.0
    try:
        settings = Settings.model_validate(defaults | chosen)
    except ValidationError as error:
        raise InputError(f"bad setting, {describe(error)}.") from error
    hides_words = in_order or settings.repair or settings.swap
    if not per_slot_noise and (hides_words or settings.canvas or not settings.full_canvas):
        raise InputError(
            "a model of the paper recipe has one noise level on a canvas of one width, so it "
            "cannot repair, swap, reveal, decode in blocks or change its canvas. Leave that out."
        )
    return settings


def _merge(suggestions: Iterable[Mapping[str, Any]], decoder: str | None) -> dict[str, Any]:
    """The largest of each setting. A suggestion that names a decoder holds only under that one.

    Unless the decoder is already settled, it is the one that all the suggestions name, if any.
    """
    made = [suggestion for suggestion in suggestions if suggestion]
    named = {suggestion.get("decoder") for suggestion in made}
    decoder = decoder or (named.pop() if len(named) == 1 else None) or "diffusion"
    merged: dict[str, Any] = {}
    for suggestion in made:
        if suggestion.get("decoder", decoder) == decoder:
            merged |= {k: max(v, merged.get(k, v)) for k, v in suggestion.items()}
    return merged
