"""Teach a model pos, tree and span, semantic, or a new control, from labelled text."""

import argparse
import math
import re
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlgen.cli.flags import add_corpus, add_training, apply_training
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import check_writable, home_path, write_atomically
from ctrlgen.text.terminal import print_note

if TYPE_CHECKING:
    from accelerate import Accelerator

    from ctrlgen.controls.teaching import Outcome

MAX_EPOCHS = 60  # a small corpus is learnt long before the time is up


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=str.lower, help="pos, tree, span, semantic or a new name")
    add_corpus(parser)
    parser.add_argument("--model", required=True, help="a folder, a shipped model or a Hub id")
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="COLUMN",
        help="for semantic, one for each field; for a new control, by default the column of its "
        "name; for pos and tree, tags or brackets (by default, spaCy's and benepar's)",
    )
    parser.add_argument(
        "--out", type=home_path, metavar="FOLDER", help="default: the model's folder"
    )
    add_training(parser, minutes=3)
    parser.add_argument("--overwrite", action="store_true", help="replace its classifier")


def run(args: argparse.Namespace) -> int:
    from ctrlgen.controls.teaching import trainable_control
    from ctrlgen.devices import make_accelerator
    from ctrlgen.files.locate import locate
    from ctrlgen.files.lock import locked

    apply_training(args)
    _check_name(args.name)
    saved, folder = trainable_control(args.name).classifier, locate(args.model).resolve()
    out, accelerator = _destination(args, folder), make_accelerator()
    # A copy is written whole. In the model's own folder, several classifiers can train at once.
    lock = locked(out / saved) if out == folder else locked(out, inside=True)
    with lock if accelerator.is_main_process else nullcontext():
        _train(args, accelerator, folder, out, saved)
    return 0


def _train(
    args: argparse.Namespace, accelerator: "Accelerator", folder: Path, out: Path, saved: str
) -> None:
    """Train the classifier named `saved` on the model in `folder`, and write it to `out`."""
    from ctrlgen.bundle import CLASSIFIERS, Bundle
    from ctrlgen.cli.labelling import labelled_examples
    from ctrlgen.controls.teaching import teach
    from ctrlgen.training.task import TrainConfig

    file = out / CLASSIFIERS.replace("*", saved)
    check_writable(file)
    checkpoint = out / f".unfinished-{saved}.pt"
    check_writable(checkpoint)
    bundle = Bundle.load(folder, accelerator.device)
    if saved in bundle.classifiers and out == folder and not args.overwrite:
        raise InputError(f"{out} already has a {saved} classifier. Pass --overwrite, or --out.")
    examples, held_out, source = labelled_examples(args, bundle.max_length)

    epoch = math.ceil(sum(len(tokens) + 2 for tokens in examples.sentences) / 1024)
    steps = max(300, MAX_EPOCHS * epoch)
    training = TrainConfig(
        steps=steps, minutes=args.minutes, batch_tokens=1024, validate_every=250, keep_best=True
    )
    outcome = teach(bundle, args.name, examples, held_out, training, source, checkpoint=checkpoint)
    if accelerator.is_main_process:
        if out == folder:  # the rest may have been edited or trained further meanwhile
            write_atomically({file: bundle.classifiers[saved].to_bytes()})
        else:
            bundle.save(out, overwrite=True)
        checkpoint.unlink()
        _report(outcome, out)


def _check_name(name: str) -> None:
    from ctrlgen.controls.teaching import BUILT_IN
    from ctrlgen.sampling.registry import control_names

    if name not in BUILT_IN:
        if name in [*control_names(), "parser", "control", "controls", "text", "id"]:
            raise InputError(f"{name} is taken, and cannot be trained. Choose another name.")
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
            raise InputError("a control's name is letters, digits, - and _, such as tone.")


def _destination(args: argparse.Namespace, folder: Path) -> Path:
    """The model's own `folder`, or an empty one for a copy."""
    from ctrlgen.files.locate import SHIPPED
    from ctrlgen.training.folder import is_empty

    if args.out and args.out.resolve() != folder:
        if not is_empty(args.out):
            raise InputError(f"{args.out} is not an empty folder. Choose another --out.")
        return args.out
    if folder != home_path(args.model).resolve() or folder.parent == SHIPPED.resolve():
        raise InputError(f"{args.model} is not yours to change. Pass --out FOLDER for a copy.")
    return folder


def _report(outcome: "Outcome", out: Path) -> None:
    accuracy = ", ".join(f"{share:.0%} at {time:g}" for time, share in outcome.accuracy.items())
    success = ", ".join(f"{share:.0%} at {weight:g}" for weight, share in outcome.success.items())
    print_note(
        f"Held-out accuracy by noise (t/T): {accuracy}.\n"
        f"Samples that it takes for a success, by guidance weight: {success}.\n"
        f"Its weight is set to {outcome.scale:g}.\n"
        f"Next: ctrlgen controls --model {shlex.quote(str(out.absolute()))}"
    )
