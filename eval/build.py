"""Rebuilds the weights that the project ships. Every step resumes from its checkpoint."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ctrlgen import Bundle, CtrlgenError
from ctrlgen.classifiers.training import Examples
from ctrlgen.controls.teaching import teach
from ctrlgen.eval import e2e, masc, standin
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.left_to_right import LeftToRightConfig
from ctrlgen.eval.meaning import expressed
from ctrlgen.eval.teacher import E2E_TEACHER, Teacher
from ctrlgen.files import write_atomically
from ctrlgen.model.small import SmallConfig
from ctrlgen.model.trunk import TrunkConfig
from ctrlgen.training.card import model_card
from ctrlgen.training.recipe import Recipe, train_denoiser
from ctrlgen.training.task import TrainConfig

ABOUT = """\
It writes English descriptions of fictional restaurants, and repeats the slips of its
crowd-written training text. `make e2e` rebuilds it.

## Data and licence

The training set of the E2E corpus (Novikova, Dušek and Rieser 2017), less every copy of the 200
sentences behind the targets of Li et al. 2022. Validation is on the E2E dev set. The corpus is
under CC BY-SA 4.0, and so are these weights.

The classifiers learnt from the same sentences: `pos` from tags model-labelled by spaCy's
`en_core_web_md`, and `semantic` from the corpus's own labels, where the sentence states them."""

E2E = Recipe(
    denoiser=SmallConfig(trunk=TrunkConfig(hidden=192, layers=6, heads=6)),
    training=TrainConfig(
        steps=100_000, minutes=245, warmup_steps=100, average_steps=300, compile=True
    ),
    table_steps=1500,
)
CLASSIFIER = TrainConfig(steps=2000, batch_tokens=2048, validate_every=1000)
TEACHER = TrainConfig(steps=3600, batch_tokens=2048, validate_every=200, keep_best=True, seed=1)
STAND_IN = TrainConfig(steps=4000, batch_tokens=800, adam_rate=3e-4, warmup_steps=100)


def build_denoiser(args: argparse.Namespace) -> None:
    start = Bundle.load(args.start) if args.start else None
    bundle = train_denoiser(
        e2e.sentences(e2e.train_rows()),
        e2e.sentences(e2e.dev_rows()),
        E2E,
        args.runs / "e2e-denoiser.pt",
        start=start,
        stop=lambda history: history.step >= args.stop_at,
    )
    bundle.card = model_card("e2e", ABOUT, bundle, E2E)
    bundle.save(args.bundle, overwrite=True)


def build_pos(args: argparse.Namespace) -> None:
    _teach(args, "pos", lambda rows: TAGGER(e2e.sentences(rows)), TAGGER.name())


def build_tree(args: argparse.Namespace) -> None:
    _teach(args, "tree", lambda rows: PARSER(e2e.sentences(rows)), PARSER.name())


def build_semantic(args: argparse.Namespace) -> None:
    """A value that a sentence leaves unsaid is no label for it, whatever its writer was given."""
    _teach(args, "semantic", lambda rows: [expressed(*row) for row in rows], "the corpus")


def _teach(
    args: argparse.Namespace, name: str, label: Callable[[list[e2e.Row]], Sequence[Any]], by: str
) -> None:
    bundle = Bundle.load(args.bundle)
    parts = (e2e.train_rows(), e2e.tuning_rows()[::3])
    train, dev = (Examples(e2e.sentences(rows), label(rows)) for rows in parts)
    print(teach(bundle, name, train, dev, CLASSIFIER, by, checkpoint=args.runs / f"e2e-{name}.pt"))
    bundle.save(args.bundle, overwrite=True)


def build_teacher(args: argparse.Namespace) -> None:
    train, dev = e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.dev_rows())
    checkpoint = args.runs / "e2e-teacher.pt"
    Teacher.fit(train, dev, LeftToRightConfig(), TEACHER, checkpoint=checkpoint).save(E2E_TEACHER)


def build_stand_in(args: argparse.Namespace) -> None:
    checkpoint = args.runs / "masc-parser.pt"
    weights = standin.fit(masc.trees("train"), masc.trees("dev"), STAND_IN, checkpoint=checkpoint)
    write_atomically({standin.STAND_IN: weights.to_bytes()})


def main() -> None:
    steps = {
        "denoiser": build_denoiser,
        "pos": build_pos,
        "semantic": build_semantic,
        "tree": build_tree,
        "teacher": build_teacher,
        "stand-in": build_stand_in,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where checkpoints go")
    parser.add_argument("--bundle", type=Path, default=Path("runs/e2e"))
    parser.add_argument(
        "--stop-at",
        type=int,
        default=E2E.training.steps,
        help="write the denoiser as it is at this step",
    )
    parser.add_argument("--start", help="with no checkpoint, continue from this unfinished bundle")
    args = parser.parse_args()
    try:
        steps[args.step](args)
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
