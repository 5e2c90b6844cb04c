"""Adding a classifier-backed control to a bundle: train it, test it, and calibrate its weight."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ctrlgen import Bundle, Control, DiffusionLM, InputError
from ctrlgen.calibration import success_by_weight, sufficient_weight
from ctrlgen.classifiers.base import LatentClassifier
from ctrlgen.classifiers.fields import FieldClassifier
from ctrlgen.classifiers.parser import ChartParser
from ctrlgen.classifiers.tagger import Tagger
from ctrlgen.classifiers.training import Examples, accuracy_by_noise, train_classifier
from ctrlgen.controls import Label, Pos, Semantic, Tree
from ctrlgen.training.task import TrainConfig

TRIALS = 32  # samples for each weight that is tried


class TrainableControl(NamedTuple):
    """The classifier behind a control, and how to make a request that tests it."""

    classifier: str  # the classifier's name in the bundle
    kind: type[LatentClassifier[Any]]
    control: Callable[[Any, random.Random], Control]  # asks for a text with the given label


class Outcome(NamedTuple):
    accuracy: dict[float, float]  # on held-out text, by t/T
    success: dict[float, float]  # of first drafts, by weight
    scale: float  # the guidance weight chosen from those


def _one_value(values: Mapping[str, str], rng: random.Random) -> Control:
    return Semantic(*rng.choice(sorted(values.items())))


_PARSER = TrainableControl("parser", ChartParser, lambda chart, _: Tree(chart))
BUILT_IN = {
    "pos": TrainableControl("pos", Tagger, lambda tags, _: Pos(tags)),
    "tree": _PARSER,
    "span": _PARSER,
    "semantic": TrainableControl("semantic", FieldClassifier, _one_value),
}


def trainable_control(name: str) -> TrainableControl:
    """A name that is not built in makes a new control, whose labels are `{name: value}`."""
    new = TrainableControl(name, FieldClassifier, lambda values, _: Label(name, values[name]))
    return BUILT_IN.get(name, new)


def teach(
    bundle: Bundle,
    name: str,
    examples: Examples[Any],
    held_out: Examples[Any],
    training: TrainConfig,
    labelled_by: str,
    **options: Any,
) -> Outcome:
    """Make the control `name` work on `bundle`. `options` are those of `train_classifier`."""
    saved, kind, _ = trainable = trainable_control(name)
    train_classifier(bundle, saved, kind, examples, held_out, training, **options)
    if name not in BUILT_IN:
        bundle.annotate_classifier(saved, control="label")
    accuracy = accuracy_by_noise(kind.load(bundle, saved), bundle, held_out)
    lm = DiffusionLM(bundle)
    success = success_by_weight(lm, _trials(lm, trainable, held_out.labels))
    outcome = Outcome(accuracy, success, sufficient_weight(success))
    bundle.annotate_classifier(saved, labelled_by=labelled_by, **outcome._asdict())
    return outcome


def _trials(lm: DiffusionLM, trainable: TrainableControl, labels: Sequence[Any]) -> list[Control]:
    """Controls made from held-out labels. Labels that training never saw are skipped."""
    rng, controls = random.Random(0), []
    for label in rng.choices([label for label in labels if label] or [None], k=4 * TRIALS):
        try:
            if label and lm.plan(control := trainable.control(label, rng)):
                controls.append(control)
        except InputError:
            continue
    if not controls:
        raise InputError("no held-out row has a label that training saw. Label more rows.")
    return controls[:TRIALS]
