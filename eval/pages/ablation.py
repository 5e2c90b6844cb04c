"""What each mechanism of the sampler adds: the default preset, less one thing at a time."""

from math import inf
from typing import Any

from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Method, Options, Row
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.tasks.ablation import (
    E2E_SPANS,
    E2E_TAGS,
    KEYWORDS,
    OPENINGS,
    SPANS,
    SUBJECTS,
    TAGS,
    TREES,
)
from ctrlgen.writers.pretrained import WRITER

ABOUT = """\
After each figure comes its difference from the table's first row, with a paired 95% interval."""
SCORING, SYNTAX = (E2E_TAGS, KEYWORDS), (TAGS, OPENINGS, TREES, SPANS)
# Selection and edits would hide part of an effect on drafts, at six times the cost.
ONE_DRAFT: dict[str, Any] = {"best_of": 1, "repair": 0}
EDITS_ALONE: dict[str, Any] = {"best_of": 1, "edits": 4}


def _patched(name: str, constant: str, value: Any, **settings: Any) -> Method:
    return sampler(name, constants={f"ctrlgen.sampling.{constant}": value}, **settings)


# Each variant, and the tasks that it runs on. A task's first variant is its reference.
VARIANTS = [
    (sampler("default"), SCORING),
    (sampler("one-draft", **ONE_DRAFT), SYNTAX),
    (sampler("no-gradient", guidance_steps=0), [E2E_TAGS]),
    (sampler("one-draft-no-gradient", guidance_steps=0, **ONE_DRAFT), SYNTAX),
    (sampler("one-draft-no-hints", hints=False, **ONE_DRAFT), [TAGS]),
    (sampler("certain-slots-wait", certainty=1, **ONE_DRAFT), [TAGS]),
    (_patched("hints-not-first", "reveal.HEAD_START", 0, **ONE_DRAFT), [OPENINGS]),
    (sampler("no-selection", best_of=1), [E2E_TAGS]),
    (sampler("no-repair", repair=0), SCORING),
    (_patched("words-not-first", "draft.ANCHOR_CALLS", 0), [KEYWORDS]),
    (_patched("no-room-curve", "plan.FRAME", -100), [KEYWORDS]),
    (_patched("no-repeat-penalty", "score.REPEAT", 0), SCORING),
    (_patched("no-grammar-weights", "score.GRAMMAR", 0), [E2E_TAGS]),
    (sampler("edits-alone", **EDITS_ALONE), [E2E_SPANS]),
    (_patched("edits-at-the-worst-word", "edits.JITTER", 0, **EDITS_ALONE), [E2E_SPANS]),
    (_patched("edits-of-one-word", "edits.REACHES", (0,), **EDITS_ALONE), [E2E_SPANS]),
    (_patched("edits-keep-the-length", "edits.GROWTH", (0,), **EDITS_ALONE), [E2E_SPANS]),
    (sampler("no-hints", hints=False), [E2E_TAGS]),
    (sampler("every-step-guided", guidance_slack=0), [E2E_TAGS]),
    (sampler("all-the-noise", noise=1), [E2E_TAGS]),
    (sampler("no-word-bias", variety=0), [E2E_TAGS]),
    (sampler("reveal-decoder", decoder="reveal"), [E2E_TAGS]),
    (sampler("writer", writer=WRITER), [SUBJECTS]),
    (_patched("ends-anywhere", "beam.ABRUPT", -inf, writer=WRITER), [SUBJECTS]),
    (_patched("no-retreats", "beam.RETREATS", (), writer=WRITER), [SUBJECTS]),
    (_patched("no-text-given-up", "beam.MARGIN", inf, writer=WRITER), [SUBJECTS]),
]


def page(_: Options) -> Page:
    rows = [Row(task, method) for method, tasks in VARIANTS for task in tasks]
    title = "The sampler's ablation"
    return Page(title, "ablation", "evaluation.md#the-ablation", rows, render.paired, about=ABOUT)
