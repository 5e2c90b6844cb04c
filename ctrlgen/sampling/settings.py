"""The sampler's settings. Each of these overrides the one before it:

the defaults, the model's recipe, what the controls need, the preset's budget, and the user's own.

The exception is a model of the paper recipe, whose settings only the user's override.
"""

import math
from collections.abc import Callable, Mapping, Set
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, ValidationError

from ctrlgen.errors import InputError, describe, unknown
from ctrlgen.files.config import Config

if TYPE_CHECKING:
    from ctrlgen.models.denoiser import Denoiser

Values = dict[str, Any]


class Settings(Config):
    """Each field is a keyword of `generate` and a flag of `ctrlgen generate`."""

    decoder: Literal["diffusion", "reveal"] = Field(
        "diffusion", description="denoise every slot, or unmask a few at a time"
    )
    surest_first: bool = Field(False, description="unmask the surest slots first, not at random")
    certainty: float = Field(
        1.0, ge=0, le=1, description="unmask a slot at once if one word is likelier than this"
    )
    block_size: int | None = Field(None, ge=1, description="decode this many slots at a time")
    steps: int = Field(12, ge=1, le=100_000, description="denoiser calls, for each block")
    stop: float = Field(0.6, ge=0, lt=1, description="t/T at which the words count as settled")
    temperature: float = Field(0.3, ge=0, le=100, description="of the words that a step draws")
    noise: float = Field(0.5, ge=0, le=100, description="share of its noise that a step adds")
    variety: float = Field(2.0, ge=0, le=100, description="strength of a draft's random word bias")
    clamp: bool = Field(True, description="snap each step's estimate to word embeddings")
    fluency_weight: float = Field(0.01, ge=0, description="λ; lower lets controls push harder")
    step_size: float = Field(0.25, gt=0, le=100, description="how far each guidance step moves")
    guidance_steps: int = Field(1, ge=0, le=1000, description="sign steps in each reverse step")
    guidance_slack: float = Field(
        1.5, ge=0, description="skip guidance while no control costs the text this many nats"
    )
    hints: bool = Field(True, description="show the denoiser the controls' word-level evidence")
    constraints: bool = Field(True, description="where a control has both, use no gradient")
    pin_end: bool = Field(True, description="fix the length first, instead of steering toward it")
    repair: int = Field(4, ge=0, le=1000, description="most rounds of editing the worst words")
    edits: int = Field(1, ge=1, le=1000, description="edits tried in each round")
    best_of: int = Field(4, ge=1, le=1000, description="most candidates drawn for each sample")
    tolerance: float = Field(
        5.0, ge=0, description="stop drawing and repairing below this many nats of surprise"
    )
    hide_next: bool = Field(False, description="score each word with the next one hidden too")
    shortlist: float = Field(0.7, gt=0, le=1, description="share of them that a control picks from")
    gap: int | None = Field(None, ge=1, le=1000, description="tokens in each gap; or what fits")
    canvas: int | None = Field(None, ge=2, description="slots to decode; by default, what fits")
    full_canvas: bool = Field(False, description="without --canvas, decode all the model's slots")
    allow_harmful: bool = Field(
        False, description="do not steer away from prejudiced, violent or sexual text"
    )


REVEAL: Values = {"steps": 16, "temperature": 0.7}
# By the kind of control. `plan._kinds` says which kinds a request has.
NEEDS: dict[str, Values] = {
    # A partial control (`facts`) shapes the whole text, so it needs more steps, and smaller ones.
    "partial": {"steps": 24, "variety": 0.5, "step_size": 0.15, "hide_next": True}
    | {"best_of": 12, "repair": 6, "edits": 6},
    # Minimum Bayes risk needs candidates that overlap, and a repair would change the chosen one.
    "choose": {"best_of": 12, "repair": 0, "temperature": 0.5},
    # Controls of finished texts act only by choosing among drafts and edits.
    "judged": {"best_of": 8, "repair": 4, "edits": 3},
    "start": {"best_of": 16, "repair": 2, "edits": 4},
    "writer": {"best_of": 16},  # on a processor, 16 drafts take little longer than 8
}
MORE = 1.5  # times the default's budget, under `best`
PAPER: Values = {
    "decoder": "diffusion",
    "steps": 200,
    "stop": 0.0,
    "temperature": 0.0,
    "noise": 1.0,
    "variety": 0.0,
    "step_size": 0.1,
    "guidance_steps": 3,
    "guidance_slack": 0.0,
    "hints": False,
    "pin_end": False,
    "repair": 0,
    "tolerance": 0.0,
    "hide_next": False,
    "surest_first": False,
    "shortlist": 1.0,
    "gap": 10,
    "full_canvas": True,
    "allow_harmful": True,
}


def _fast(values: Values, kinds: Set[str]) -> Values:
    """One draft in few steps, with less randomness, since no selection or repair follows.

    Requests that rely on choosing among drafts keep half of theirs.
    """
    most = {"steps": 12, "repair": 0, "guidance_slack": 0, "variety": 0.5, "temperature": 0.5}
    best_of = values["best_of"] // 2 if {"judged", "start", "writer"} & kinds else 1
    return {name: min(values[name], most[name]) for name in most} | {"best_of": best_of}


def _best(values: Values, kinds: Set[str]) -> Values:
    more = {
        name: math.ceil(MORE * values[name]) for name in ("steps", "best_of", "repair", "edits")
    }
    return more | {"tolerance": values["tolerance"] / MORE}


PRESETS: dict[str, Callable[[Values, Set[str]], Values]] = {
    "default": lambda values, kinds: {},
    "fast": _fast,
    "best": _best,
    "paper": lambda values, kinds: PAPER | {"best_of": 50 if "choose" in kinds else 1},
}


def resolve(
    preset: str, overrides: Mapping[str, Any], denoiser: "Denoiser", kinds: Set[str]
) -> Settings:
    """For this model and these `kinds` of control."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    for name in overrides.keys() - Settings.model_fields.keys():
        raise unknown("setting", name, Settings.model_fields)
    own = {name: value for name, value in overrides.items() if value is not None}
    own.setdefault("constraints", own.get("pin_end", preset != "paper"))
    guided = "gradient" in kinds or ("gradient or constraint" in kinds and not own["constraints"])

    values = Settings(decoder="diffusion" if guided else "reveal").model_dump()
    values |= denoiser.sampler_defaults
    values |= REVEAL if (values | own)["decoder"] == "reveal" else {}
    values["surest_first"] &= "gaps" in kinds  # with no given text, all samples would be alike
    for kind, needed in NEEDS.items():
        values |= needed if kind in kinds else {}
    values |= PRESETS[preset](values, kinds)
    values |= {} if denoiser.per_slot_noise else denoiser.sampler_defaults
    try:
        settings = Settings.model_validate(values | own)
    except ValidationError as error:
        raise InputError(f"bad setting, {describe(error)}.") from error
    _refuse_what_the_model_cannot(settings, denoiser, kinds)
    return settings


def _refuse_what_the_model_cannot(s: Settings, denoiser: "Denoiser", kinds: Set[str]) -> None:
    if s.canvas and s.canvas >= (slots := denoiser.config.slots):
        raise InputError(f"a canvas of {s.canvas} is too wide: this model has {slots - 1}.")
    edits = {"start", "propose", "writer"} & kinds or s.repair
    hides_words = edits or s.decoder == "reveal" or s.block_size
    if not denoiser.per_slot_noise and (hides_words or s.canvas or not s.full_canvas):
        raise InputError(
            "a model of the paper recipe has one noise level on a canvas of one width, so it "
            "cannot rewrite, repair, reveal, decode in blocks or change its canvas. Leave that out."
        )
