"""Rebuilds the weights that the project ships. Every step resumes from its checkpoint.

python -m ctrlgen.eval.build denoiser|pos|semantic|teacher
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from ctrlgen.bundle import Bundle
from ctrlgen.classifiers.fields import FieldClassifier
from ctrlgen.classifiers.tagger import Tagger
from ctrlgen.classifiers.training import Examples, train_classifier
from ctrlgen.classifiers.upos import spacy_tags
from ctrlgen.eval import e2e
from ctrlgen.eval.meaning import expressed
from ctrlgen.eval.teacher import E2E_TEACHER, Teacher, TeacherConfig
from ctrlgen.model.small import SmallConfig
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
    denoiser=SmallConfig(),
    training=TrainConfig(steps=35_000, warmup_steps=100, average_steps=500, compile=True),
    table_steps=2000,
)
CLASSIFIER = TrainConfig(steps=3000, batch_tokens=2048)
TEACHER = TrainConfig(steps=3600, batch_tokens=2048, validate_every=200, keep_best=True, seed=1)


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
    bundle = Bundle.load(args.bundle)
    parts = (e2e.sentences(rows) for rows in (e2e.train_rows(), e2e.dev_rows()))
    train, dev = (Examples[Sequence[str]](part, spacy_tags(part)) for part in parts)
    train_classifier(
        bundle, "pos", Tagger, train, dev, CLASSIFIER, checkpoint=args.runs / "e2e-pos.pt"
    )
    bundle.save(args.bundle, overwrite=True)


def build_semantic(args: argparse.Namespace) -> None:
    """A value that a sentence leaves unsaid is no label for it, whatever its writer was given."""
    bundle = Bundle.load(args.bundle)
    train, dev = (
        Examples[Mapping[str, str]](e2e.sentences(rows), [expressed(*row) for row in rows])
        for rows in (e2e.train_rows(), e2e.dev_rows())
    )
    checkpoint = args.runs / "e2e-semantic.pt"
    train_classifier(
        bundle, "semantic", FieldClassifier, train, dev, CLASSIFIER, checkpoint=checkpoint
    )
    bundle.save(args.bundle, overwrite=True)


def build_teacher(args: argparse.Namespace) -> None:
    train, dev = e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.dev_rows())
    checkpoint = args.runs / "e2e-teacher.pt"
    Teacher.fit(train, dev, TeacherConfig(), TEACHER, checkpoint=checkpoint).save(E2E_TEACHER)


def main() -> None:
    steps = {
        "denoiser": build_denoiser,
        "pos": build_pos,
        "semantic": build_semantic,
        "teacher": build_teacher,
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
    steps[args.step](args)


if __name__ == "__main__":
    main()
