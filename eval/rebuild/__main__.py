"""Rebuilds the weights that the project ships. Every step resumes from its checkpoint."""

import argparse
from pathlib import Path

from ctrlgen import CtrlgenError
from ctrlgen.eval.rebuild import everyday, harm, judges, restaurants, storytelling
from ctrlgen.eval.rebuild.shared import Build

STEPS = {
    "english": everyday.denoiser,
    "english-pos": everyday.pos,
    "english-tree": everyday.tree,
    "english-harm": harm.classifier,
    "e2e": restaurants.denoiser,
    "e2e-pos": restaurants.pos,
    "e2e-semantic": restaurants.semantic,
    "e2e-tree": restaurants.tree,
    "stories": storytelling.denoiser,
    "teacher": judges.teacher,
    "stand-in": judges.stand_in,
    "stand-in-score": judges.score_stand_in,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=STEPS)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where checkpoints go")
    parser.add_argument("--models", type=Path, default=Path("runs"), help="where bundles go")
    parser.add_argument("--start", help="with no checkpoint, continue from this unfinished bundle")
    parser.add_argument("--stop-at", type=int, help="write the weights as they are at this step")
    args = parser.parse_args()
    try:
        for step in args.steps:
            STEPS[step](Build(args.runs.expanduser(), args.models, args.start, args.stop_at))
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
