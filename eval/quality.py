"""Measure control success, fluency and variety on targets made from the E2E dev set."""

import argparse
import hashlib
import platform
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.bundle import locate
from ctrlgen.classifiers.upos import PIPELINE, pipeline
from ctrlgen.devices import has_fast_bfloat16
from ctrlgen.errors import unknown
from ctrlgen.eval import e2e, targets
from ctrlgen.eval.measure import measure, measure_variety
from ctrlgen.eval.report import Report, markdown
from ctrlgen.eval.targets import Target
from ctrlgen.eval.teacher import Teacher
from ctrlgen.files import write_atomically


class Suite(NamedTuple):
    targets: Callable[[], list[Target]]
    samples: int  # a target
    varied: int  # this many of the first targets get 64 more samples, to measure variety
    options: Mapping[str, Any] = {}


def _demo() -> list[Target]:
    return [Target([targets.pos(["DET", "NUM"], open_ended=True), targets.length(20)])]


SUITES = {
    "unconditional": Suite(lambda: [Target([])], 192, 1),
    "length": Suite(targets.length_targets, 4, 2),
    "length-paper": Suite(targets.length_targets, 4, 0, {"preset": "paper"}),
    "pos": Suite(targets.pos_targets, 1, 2),
    "demo": Suite(_demo, 50, 1),
    "semantic": Suite(targets.semantic_targets, 2, 2),
    "semantic-three": Suite(targets.three_value_targets, 1, 1),
    "semantic-pos": Suite(targets.semantic_pos_targets, 1, 1),
    "include": Suite(targets.include_targets, 1, 1),
    "exclude": Suite(targets.exclude_targets, 1, 1),
}


def run(names: list[str], model: str, folder: Path) -> str:
    """Measure these suites, and keep the rows of the others if the weights are the same."""
    for name in set(names) - SUITES.keys():
        raise unknown("task", name, SUITES)
    lm, teacher = DiffusionLM.from_pretrained(model), Teacher.load()
    report, path = _blank_report(model, lm, teacher), folder / "dev.json"
    if path.exists():
        earlier = Report.model_validate_json(path.read_bytes())
        report.results = earlier.results if earlier.model == report.model else {}
    for name in names:
        print(f"measuring {name}", file=sys.stderr)
        suite = SUITES[name]
        chosen = suite.targets()
        result = measure(lm, teacher, chosen, suite.samples, **suite.options)
        if suite.varied:
            result.variety = measure_variety(lm, chosen[: suite.varied], **suite.options)
        results = report.results | {name: result}
        report.results = {name: results[name] for name in SUITES if name in results}
        dump = report.model_dump_json(indent=1) + "\n"
        write_atomically({path: dump, folder / "dev.md": markdown(report)})
    return markdown(report)


def _blank_report(model: str, lm: DiffusionLM, teacher: Teacher) -> Report:
    train, dev = e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.dev_rows())
    weights = b"".join(path.read_bytes() for path in sorted(locate(model).rglob("*.safetensors")))
    native = "with" if has_fast_bfloat16(lm.bundle.device) else "without"
    return Report(
        model=hashlib.sha256(weights).hexdigest()[:12],
        machine=f"{platform.machine()} {lm.bundle.device.type}, {torch.get_num_threads()} threads, "
        f"{native} native bfloat16",
        judges=f"tags by {PIPELINE} {pipeline().meta['version']}",
        human={
            "train perplexity": teacher.perplexity(train[::8]),
            "dev perplexity": teacher.perplexity(dev),
            "length mean": np.mean(list(map(len, train))),
            "length deviation": np.std(list(map(len, train))),
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"default: all of {', '.join(SUITES)}")
    parser.add_argument("--model", default="e2e")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()
    try:
        print(run(args.tasks or list(SUITES), args.model, args.out))
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
