"""Train a model on your own text, in about the time that you give it."""

import argparse
import math
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlgen.errors import InputError

if TYPE_CHECKING:
    from ctrlgen.bundle import Bundle
    from ctrlgen.training.sizing import Prepared

CHECKPOINT = "unfinished.pt"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="text, CSV, TSV, JSON or JSON Lines; may be .gz")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--column", help="the column that holds the text")
    parser.add_argument("--minutes", type=float, default=10.0, help="default: 10")
    parser.add_argument("--recipe", choices=["small", "paper"], default="small")


def run(args: argparse.Namespace) -> int:
    from ctrlgen.devices import make_accelerator
    from ctrlgen.training.card import model_card
    from ctrlgen.training.interrupt import polite_interrupt
    from ctrlgen.training.recipe import train_denoiser

    checkpoint = args.out / CHECKPOINT
    leads = make_accelerator().is_main_process
    _check(args, checkpoint)
    data = _prepare(args, report=leads)
    with polite_interrupt() as stop:
        bundle = train_denoiser(data.sentences, data.held_out, data.recipe, checkpoint, stop=stop)
    finished = data.recipe.training.share_done(bundle.history) >= 1
    if leads:
        about = "It may repeat its training text, whose licence and privacy apply to it too."
        bundle.card = model_card("A ctrlgen model", about, bundle, data.recipe)
        bundle.save(args.out, overwrite=True)
        if finished:
            checkpoint.unlink()
            _review(bundle, data)
        else:
            _say("Stopped early. The model works as it is, and the same command resumes it.")
        _say(f"Next: ctrlgen generate --model {shlex.quote(str(args.out.absolute()))}")
    return 0 if finished else 130


def _check(args: argparse.Namespace, checkpoint: Path) -> None:
    if not 0 < args.minutes < math.inf:
        raise InputError(f"--minutes must be above 0, not {args.minutes}.")
    out = args.out
    kept = [] if out.is_file() else [p for p in out.glob("*") if not p.name.startswith(".")]
    if out.is_file() or (kept and not checkpoint.exists()):
        raise InputError(
            f"{out} is not an empty folder or an unfinished run. Choose another --out."
        )


def _prepare(args: argparse.Namespace, report: bool) -> "Prepared":
    from ctrlgen.text.columns import read_texts
    from ctrlgen.training.sizing import MAX_TOKENS, prepare

    texts, blank = read_texts(args.corpus, args.column)
    data = prepare(texts, args.minutes, paper=args.recipe == "paper")
    if report:
        _say(
            f"Read {len(texts) + blank:,} rows. Left out {blank:,} with no text, and split "
            f"{data.split_rows:,} of over {MAX_TOKENS} tokens.\n"
            f"Training on {len(data.sentences):,} texts; {len(data.held_out):,} are held out to "
            f"validate.\nThe vocabulary has {data.words:,} words, seen {data.recipe.min_count} "
            f"times or more; {data.unknown_share:.1%} of the tokens are unknown."
        )
    return data


def _review(bundle: "Bundle", data: "Prepared") -> None:
    from ctrlgen.lm import DiffusionLM
    from ctrlgen.training.health import symptoms

    # With nothing pinned or repaired, so that a collapse has nowhere to hide.
    samples = DiffusionLM(bundle).generate(n=32, seed=0, pin_end=False, repair=0, best_of=1)
    for warning in symptoms([sample.tokens for sample in samples], data.held_out, bundle.corpus):
        _say(f"Warning: {warning}")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
