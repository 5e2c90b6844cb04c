"""The sampler's settings, and the presets that give them defaults."""

from collections.abc import Mapping, Set
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, ValidationError

from ctrlgen.errors import InputError, describe, unknown
from ctrlgen.files.config import Config

if TYPE_CHECKING:
    from ctrlgen.models.denoiser import Denoiser


class Settings(Config):
    """Each field is a keyword of `generate` and a flag of `ctrlgen generate`."""

    decoder: Literal["diffusion", "reveal"] = Field(
        "diffusion", description="denoise every slot, or unmask a few at a time"
    )
    surest_first: bool = Field(False, description="unmask the surest slots first, not at random")
    block_size: int | None = Field(None, ge=1, description="decode this many slots at a time")
    steps: int = Field(24, ge=1, le=100_000, description="denoiser calls, for each block")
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


_REVEAL = {"temperature": 0.7, "steps": 16}
_CONSENSUS = {"temperature": 0.5}  # candidates must have something in common
_GAPS = {"surest_first": True}
# Among thirty thousand words, the chain's sentences hold together less well than unmasked ones,
# and most words that a random bias favours are wrong.
_ADAPTED = {"decoder": "reveal", "step_size": 0.1}
_ADAPTED_CHAIN = {"noise": 0.7, "temperature": 0.7, "variety": 0.0}
# A partial control plans a whole text, which takes more steps, and gentler ones.
_PARTIAL = {"steps": 24, "variety": 0.5, "step_size": 0.15, "hide_next": True, "edits": 2}
# A preset's values by the case that they hold in. Later cases override earlier ones.
PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "default": {
        "adapted": _ADAPTED | {"best_of": 8},
        "reveal": _REVEAL,
        "diffusion": {"steps": 12},
        "partial": _PARTIAL | {"repair": 6},
        "small partial": {"best_of": 12, "edits": 6},
        "adapted diffusion": _ADAPTED_CHAIN,
        "choose": {"best_of": 12, "repair": 0},
        "choose reveal": _CONSENSUS,
        "adapted gaps choose": _GAPS,
        "judged": {"best_of": 8, "repair": 4, "edits": 3},
        "start": {"best_of": 16, "repair": 2, "edits": 4},
    },
    "fast": {
        "adapted": _ADAPTED,
        "any": {"steps": 12, "guidance_slack": 0, "variety": 0.5, "best_of": 1, "repair": 0},
        "reveal": {"temperature": 0.5},
        "adapted diffusion": _ADAPTED_CHAIN | {"temperature": 0.5},
        "adapted gaps choose": _GAPS,
        "judged": {"best_of": 4},
        "start": {"best_of": 6},
    },
    "best": {
        "any": {"best_of": 8, "repair": 6, "edits": 2, "tolerance": 3.0},
        "adapted": _ADAPTED | {"best_of": 12},
        "reveal": _REVEAL | {"steps": 36},
        "partial": _PARTIAL | {"steps": 36},
        "small partial": {"best_of": 24, "edits": 8},
        "adapted diffusion": _ADAPTED_CHAIN,
        "choose": {"best_of": 24, "repair": 0},
        "choose reveal": _CONSENSUS,
        "adapted gaps choose": _GAPS,
        "judged": {"best_of": 16, "edits": 4},
        "start": {"best_of": 48, "repair": 4},
    },
    # The published sampler.
    "paper": {
        "any": {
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
            "best_of": 1,
            "tolerance": 0.0,
            "shortlist": 1.0,
            "gap": 10,
            "full_canvas": True,
        },
        "choose": {"best_of": 50},
    },
}
# Repair and fluency scores hide single words, which takes a model with per-slot noise.
_UNIFORM_NOISE = {
    "decoder": "diffusion",
    "repair": 0,
    "tolerance": 0.0,
    "shortlist": 1.0,
    "full_canvas": True,
    "stop": 0.0,
    "temperature": 0.0,
    "noise": 1.0,
    "variety": 0.0,
}


def resolve(
    preset: str, overrides: Mapping[str, Any], denoiser: "Denoiser", kinds: Set[str]
) -> Settings:
    """The preset's values for this model and these `kinds` of control, then the user's own."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    for name in overrides.keys() - Settings.model_fields.keys():
        raise unknown("setting", name, Settings.model_fields)
    chosen = {name: value for name, value in overrides.items() if value is not None}
    chosen = chosen if denoiser.per_slot_noise else _UNIFORM_NOISE | chosen
    values: dict[str, Any] = {"decoder": "diffusion" if "gradient" in kinds else "reveal"}
    for case, more in PRESETS[preset].items():
        cases = {"any", (values | chosen)["decoder"], denoiser.config.recipe, *kinds}
        values |= more if cases.issuperset(case.split()) else {}
    values |= chosen
    try:
        settings = Settings.model_validate({"constraints": values.get("pin_end", True)} | values)
    except ValidationError as error:
        raise InputError(f"bad setting, {describe(error)}.") from error
    hides_words = (
        "start" in kinds or settings.decoder == "reveal" or settings.block_size or settings.repair
    )
    if not denoiser.per_slot_noise and (hides_words or settings.canvas or not settings.full_canvas):
        raise InputError(
            "a model of the paper recipe has one noise level on a canvas of one width, so it "
            "cannot rewrite, repair, reveal, decode in blocks or change its canvas. Leave that out."
        )
    return settings
