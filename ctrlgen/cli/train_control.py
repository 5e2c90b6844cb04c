"""Teach a model pos, tree and span, semantic, or a new control, from labelled text."""

import argparse
import math
import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlgen.errors import InputError

if TYPE_CHECKING:
    from ctrlgen.controls.teaching import Outcome

MAX_EPOCHS = 60  # a small corpus is learnt long before the time is up


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=str.lower, help="pos, tree, span, semantic or a new name")
    parser.add_argument("corpus", type=Path, help="text, CSV, TSV, JSON or JSON Lines; may be .gz")
    parser.add_argument("--model", required=True, help="a folder, a shipped model or a Hub id")
    parser.add_argument("--column", help="the column that holds the text")
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="COLUMN",
        help="for semantic, one for each field; for a new control, by default the column of its "
        "name; for pos and tree, tags or brackets (by default, spaCy's and benepar's)",
    )
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="default: the model's folder")
    parser.add_argument("--minutes", type=float, default=3.0, help="at most; default: 3")
    parser.add_argument("--overwrite", action="store_true", help="replace its classifier")


def run(args: argparse.Namespace) -> int:
    from ctrlgen.bundle import Bundle
    from ctrlgen.cli.labelling import labelled_examples
    from ctrlgen.controls.teaching import lesson_for, teach
    from ctrlgen.devices import make_accelerator
    from ctrlgen.training.task import TrainConfig

    out = _checked_destination(args)
    accelerator = make_accelerator()
    bundle = Bundle.load(args.model, accelerator.device)
    saved = lesson_for(args.name).classifier
    if saved in bundle.classifiers and not (args.out or args.overwrite):
        raise InputError(f"{out} already has a {saved} classifier. Pass --overwrite, or --out.")
    examples, held_out, source = labelled_examples(args, bundle.max_length)

    epoch = math.ceil(sum(len(tokens) + 2 for tokens in examples.sentences) / 1024)
    steps = max(300, MAX_EPOCHS * epoch)
    training = TrainConfig(
        steps=steps, minutes=args.minutes, batch_tokens=1024, validate_every=250, keep_best=True
    )
    checkpoint = out / f".unfinished-{saved}.pt"
    outcome = teach(bundle, args.name, examples, held_out, training, source, checkpoint=checkpoint)
    if accelerator.is_main_process:
        bundle.save(out, overwrite=True)
        checkpoint.unlink()
        _report(outcome, out)
    return 0


def _checked_destination(args: argparse.Namespace) -> Path:
    from ctrlgen.controls.teaching import BUILT_IN
    from ctrlgen.locate import SHIPPED, locate
    from ctrlgen.registry import control_names

    if not 0 < args.minutes < math.inf:
        raise InputError(f"--minutes must be above 0, not {args.minutes}.")
    if args.name not in BUILT_IN:
        if args.name in [*control_names(), "parser", "control", "controls", "text", "id"]:
            raise InputError(f"{args.name} is taken, and cannot be trained. Choose another name.")
        if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", args.name):
            raise InputError("a control's name is letters, digits, - and _, such as tone.")
    folder = locate(args.model).resolve()
    if args.out and args.out.resolve() == folder:
        args.out = None
    if args.out is None:
        if folder != Path(args.model).expanduser().resolve() or folder.parent == SHIPPED.resolve():
            raise InputError(f"{args.model} is not yours to change. Pass --out FOLDER for a copy.")
        return folder
    if args.out.is_file() or any(not p.name.startswith(".") for p in args.out.glob("*")):
        raise InputError(f"{args.out} is not an empty folder. Choose another --out.")
    return args.out


def _report(outcome: "Outcome", out: Path) -> None:
    accuracy = ", ".join(f"{share:.0%} at {time:g}" for time, share in outcome.accuracy.items())
    success = ", ".join(f"{share:.0%} at {weight:g}" for weight, share in outcome.success.items())
    print(
        f"Held-out accuracy by noise (t/T): {accuracy}.\n"
        f"Samples that it takes for a success, by guidance weight: {success}.\n"
        f"Its weight is set to {outcome.scale:g}.\n"
        f"Next: ctrlgen controls --model {shlex.quote(str(out.absolute()))}",
        file=sys.stderr,
    )
