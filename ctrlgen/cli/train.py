"""Train a model on your own text, in about the time that you give it."""

import argparse
import shlex
from typing import TYPE_CHECKING

from ctrlgen.cli.flags import add_corpus, add_training, apply_training
from ctrlgen.files import home_path
from ctrlgen.terminal import say

if TYPE_CHECKING:
    from ctrlgen.bundle import Bundle
    from ctrlgen.training.sizing import Prepared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument("--out", type=home_path, required=True, metavar="FOLDER")
    add_training(parser, minutes=10)
    parser.add_argument("--recipe", choices=["small", "paper"], default="small")


def run(args: argparse.Namespace) -> int:
    from ctrlgen.devices import make_accelerator
    from ctrlgen.training.card import model_card
    from ctrlgen.training.folder import RunFolder
    from ctrlgen.training.interrupt import polite_interrupt
    from ctrlgen.training.recipe import train_denoiser

    apply_training(args)
    accelerator = make_accelerator()
    leads, folder = accelerator.is_main_process, RunFolder(args.out, args.minutes)
    data = _prepare(args, folder.notes.sized_for, report=leads)
    accelerator.wait_for_everyone()
    if leads:
        folder.begin()
    with polite_interrupt() as stop:
        bundle = train_denoiser(
            data.sentences, data.held_out, data.recipe, folder.checkpoint, stop=stop
        )
    finished = data.recipe.training.share_done(bundle.history) >= 1
    if leads:
        about = "It may repeat its training text, whose licence and privacy apply to it too."
        bundle.card = model_card("A ctrlgen model", about, bundle, data.recipe)
        folder.save(bundle, finished)
        if finished:
            _review(bundle, data)
        else:
            say("Stopped early. The model works as it is, and the same command resumes it.")
        say(f"Next: ctrlgen generate --model {shlex.quote(str(args.out.absolute()))}")
    return 0 if finished else 130


def _prepare(args: argparse.Namespace, sized_for: float, report: bool) -> "Prepared":
    from ctrlgen.text.columns import TextFile
    from ctrlgen.training.sizing import MAX_TOKENS, prepare

    file = TextFile(args.corpus, args.column, encoding=args.encoding)
    try:
        data = prepare(file.texts(), args.minutes, args.recipe == "paper", sized_for)
    finally:
        if report and file.is_read:  # before any complaint about the texts, which it may explain
            say(file.summary())
    if report:
        say(
            f"Split {data.split_rows:,} of over {MAX_TOKENS} tokens. "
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
        say(f"Warning: {warning}")
