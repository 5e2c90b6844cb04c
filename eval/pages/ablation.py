"""What each mechanism of the sampler adds: the default preset, less one thing at a time."""

from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.task import Options, Row
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.tasks.ablation import E2E_TAGS, KEYWORDS, OPENINGS, TAGS

ABOUT = """\
After each figure comes its difference from the table's first row, with a paired 95% interval."""
SCORING, GUIDING = (E2E_TAGS, KEYWORDS), (E2E_TAGS, TAGS)
# Each variant, and the tasks that it runs on. A task's first variant is its reference.
VARIANTS = [
    (sampler("default"), [E2E_TAGS, TAGS, KEYWORDS]),
    (sampler("no-selection", best_of=1), SCORING),
    (sampler("no-refinement", repair=0), SCORING),
    (sampler("no-grammar-weights", constants={"ctrlgen.sampling.score.GRAMMAR": 0}), SCORING),
    (sampler("no-repeat-penalty", constants={"ctrlgen.sampling.score.REPEAT": 0}), SCORING),
    (sampler("no-gradient", guidance_steps=0), GUIDING),
    (sampler("no-hints", hints=False), GUIDING),
    (sampler("every-step-guided", guidance_slack=0), GUIDING),
    (sampler("all-the-noise", noise=1), [E2E_TAGS]),
    (sampler("no-word-bias", variety=0), [E2E_TAGS]),
    (sampler("reveal-decoder", decoder="reveal"), [E2E_TAGS]),
    (sampler("diffusion-decoder", decoder="diffusion"), [TAGS]),
    (sampler("no-early-stop", tolerance=0), [KEYWORDS]),
    (sampler("words-not-first", constants={"ctrlgen.sampling.draft.ANCHOR_CALLS": 0}), [KEYWORDS]),
    # Selection and edits would hide part of the order's effect, at six times the cost.
    (sampler("one-draft", best_of=1, repair=0), [OPENINGS]),
    (
        sampler(
            "hints-not-first", "", {"ctrlgen.sampling.reveal.HEAD_START": 0}, best_of=1, repair=0
        ),
        [OPENINGS],
    ),
]


def page(_: Options) -> Page:
    rows = [Row(task, method) for method, tasks in VARIANTS for task in tasks]
    title = "The sampler's ablation"
    return Page(title, "ablation", "evaluation.md#the-ablation", rows, render.paired, about=ABOUT)
