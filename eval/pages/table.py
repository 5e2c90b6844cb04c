"""The paper's tables, measured."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ctrlgen.eval import measure
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.page import Page
from ctrlgen.eval.harness.scoring import Line
from ctrlgen.eval.harness.task import Method, Options, Row, Task
from ctrlgen.eval.methods import fine_tuned, likelihood, recipes
from ctrlgen.eval.methods.fudge import FUDGE
from ctrlgen.eval.methods.human import HUMAN
from ctrlgen.eval.methods.infilling import INFILLER, LEFT_ONLY
from ctrlgen.eval.methods.pplm import PPLM
from ctrlgen.eval.methods.sampler import sampler
from ctrlgen.eval.plots import scatter
from ctrlgen.eval.tasks import infill, paper

ABOUT = """\
Rows marked *published* are from Li et al. 2022, under other judges, so a small difference from them
means nothing. † pins the length, and repairs and selects by the model's own scores. The row to
compare with the published Diffusion-LM is *guidance only*.

![Control against fluency](table.png)"""
GUIDANCE_ONLY: dict[str, Any] = {
    "decoder": "diffusion",
    "guidance_slack": 0.0,
    "hints": False,
    "pin_end": False,  # which switches constraints off too
    "full_canvas": True,
    "repair": 0,
    "best_of": 1,
    # On its own, guidance needs a longer chain, and works better without the random word bias.
    "variety": 0.0,
    "steps": 72,
    "stop": 0.4,
    "step_size": 0.18,
    "fluency_weight": 0.002,
}
GUIDANCE_BY_TASK: dict[str, dict[str, Any]] = {
    "tree": {"clamp": False, "stop": 0.5, "fluency_weight": 0.004},
    "span": {"stop": 0.5, "fluency_weight": 0.01},
    "length": {"steps": 24, "stop": 0.55, "step_size": 0.4, "fluency_weight": 0.01},
}
# The paper tunes these for each task. Larger ones push the latents away from every word.
_PAPER_SYNTAX = {"step_size": 0.06, "fluency_weight": 0.0005}
PAPER_BY_TASK: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("pos", "tree", "semantic-tree", "semantic-pos"), _PAPER_SYNTAX),
    "span": {"step_size": 0.15},
    "length": {"step_size": 0.2},
}
DEFAULT = sampler("default", "ctrlgen default †")
BEST = sampler("best", "ctrlgen best †", preset="best")
QUICK_SAMPLES = 2  # for each target
UNCONTROLLED = sampler("uncontrolled", "ctrlgen, uncontrolled", controlled=False)


def _control_rows(task: Task, samples: int) -> list[Row]:
    def row(method: Method, inputs: int | None = None) -> Row:
        """A slow method runs on `inputs` of the targets, and its variety is not measured."""
        return Row(replace(task, samples=samples, inputs=inputs, varied=0 if inputs else 2), method)

    guidance = GUIDANCE_ONLY | GUIDANCE_BY_TASK.get(task.name, {})
    published: dict[str, Any] = {"preset": "paper"} | PAPER_BY_TASK.get(task.name, {})
    rows = [
        row(DEFAULT),
        row(BEST, 40),
        row(sampler("guidance", "ctrlgen guidance only", **guidance), 100),
        row(sampler("paper", "ctrlgen, the paper's sampler", **published), 20),
        row(UNCONTROLLED, 50),
        Row(replace(task, samples=2), HUMAN),
        row(FUDGE),
        *[row(PPLM)] * (task.name == "semantic"),
    ]
    # Its batch is small, since each sample takes hundreds of candidates.
    best = Row(replace(task, samples=samples, inputs=40, batch=10), fine_tuned.BEST)
    if task in paper.COMPOSED:
        return [*rows, best, row(fine_tuned.PRODUCT)]
    return [*rows, row(fine_tuned.SAMPLE), Row(task, fine_tuned.SEARCH), best]


def _side_rows(like: Task) -> list[Row]:
    """The likelihood bound and the ablation of the recipe, which take no control."""
    free = replace(like, targets=lambda: [Target([])], tuning=tuple, varied=0)
    bound = replace(free, name="likelihood", title="Likelihood of dev text", metrics=())
    metrics = (measure.perplexity, measure.distinct, measure.length)
    ablation = replace(free, name="ablation", title="Ablation", metrics=metrics, samples=64)
    return [Row(bound, m) for m in likelihood.METHODS] + [Row(ablation, m) for m in recipes.METHODS]


def _layout(lines: Sequence[Line], options: Options) -> Iterator[str]:
    """The tables, and a plot beside them."""
    panels: dict[str, dict[str, tuple[float, float]]] = {}
    for line in lines:
        if "Perplexity" in line.figures and (target := line.outputs.targets[0]).goals:
            point = line.figures["Perplexity"].value, 100 * measure.headline(line.figures, target)
            panels.setdefault(line.row.task.name, {})[line.label] = point
    scatter(options.out / "table.png", panels, "perplexity", "success, %")
    return render.by_task(lines, options)


def page(options: Options) -> Page:
    samples = QUICK_SAMPLES if options.profile == "quick" else 50
    rows = [row for task in paper.SINGLE + paper.COMPOSED for row in _control_rows(task, samples)]
    rows += [Row(infill.TEST, DEFAULT), Row(replace(infill.TEST, inputs=40), BEST)]
    rows += [Row(infill.TEST, LEFT_ONLY), Row(infill.TEST, INFILLER), *_side_rows(rows[0].task)]
    title, method = "The paper's tables, measured", "evaluation.md#the-papers-tables"
    return Page(title, "eval-table", method, rows, _layout, "default", ABOUT)
