"""Tune english on your own text, or train a new model, in about the time that you give it."""

import argparse
import shlex
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlgen.cli.flags import add_corpus, add_training, apply_training
from ctrlgen.files.atomic import home_path
from ctrlgen.text.terminal import print_note

if TYPE_CHECKING:
    from accelerate import Accelerator

    from ctrlgen.bundle import Bundle
    from ctrlgen.files.columns import TextFile
    from ctrlgen.training.sizing import Prepared
    from ctrlgen.training.tuning import Base

FOREIGN_SHARE = 0.3  # of the tokens: with more outside its vocabulary, the base hardly helps


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus(parser)
    parser.add_argument("--out", type=home_path, required=True, metavar="FOLDER")
    add_training(parser, minutes=10)
    parser.add_argument(
        "--base", metavar="MODEL", help="to tune: english (the default), a folder or a Hub id"
    )
    parser.add_argument(
        "--recipe",
        choices=["adapted", "small", "paper"],
        help="adapted (the default) tunes --base; small starts from nothing, for other languages "
        "or with no download; paper needs a GPU",
    )


def run(args: argparse.Namespace) -> int:
    from ctrlgen.devices import make_accelerator
    from ctrlgen.files.lock import locked

    apply_training(args)
    accelerator = make_accelerator()
    with locked(args.out, inside=True) if accelerator.is_main_process else nullcontext():
        return _train(args, accelerator)


def _train(args: argparse.Namespace, accelerator: "Accelerator") -> int:
    from ctrlgen.files.columns import TextFile
    from ctrlgen.training.card import model_card
    from ctrlgen.training.folder import RunFolder
    from ctrlgen.training.interrupt import polite_interrupt
    from ctrlgen.training.recipe import train_denoiser
    from ctrlgen.training.tuning import Base

    leads, folder = accelerator.is_main_process, RunFolder(args.out, args.minutes)
    args.recipe, tuned = folder.choose(args.recipe, args.base)
    # Opened first, so that a bad file is reported before any download.
    file = TextFile(args.corpus, args.column, encoding=args.encoding, sheet=args.sheet)
    base = Base.load(tuned) if tuned else None
    data = _prepare(args, file, folder.notes.sized_for, base, report=leads)
    accelerator.wait_for_everyone()
    if leads:
        folder.begin()
    with polite_interrupt() as stop:
        bundle = train_denoiser(
            data.sentences, data.held_out, data.recipe, folder.checkpoint, base=base, stop=stop
        )
    finished = data.recipe.training.share_done(bundle.history) >= 1
    if leads:
        bundle.card = model_card("A ctrlgen model", _about(base), bundle, data.recipe)
        folder.save(bundle, finished)
        if finished:
            _review(bundle, data)
        else:
            print_note("Stopped early. The model works as it is, and the same command resumes it.")
        print_note(f"Next: ctrlgen generate --model {shlex.quote(str(args.out.absolute()))}")
    return 0 if finished else 130


def _about(base: "Base | None") -> str:
    about = (
        "It **makes up its facts**. It may repeat its training text, whose licence and privacy "
        "apply to it too."
    )
    if base:
        name = Path(base.name).name if Path(base.name).is_absolute() else base.name
        about += (
            f"\n\nIt was tuned from `{name}`, whose licence applies too, and which it does not "
            f"need. It needs the backbone `{base.config.backbone.name}`."
        )
    return about


def _prepare(
    args: argparse.Namespace, file: "TextFile", sized_for: float, base: "Base | None", report: bool
) -> "Prepared":
    from ctrlgen.training.sizing import MAX_TOKENS, prepare

    try:
        data = prepare(file.texts(), args.minutes, args.recipe == "paper", sized_for, base)
    finally:
        if report and file.is_read:  # before any complaint about the texts, which it may explain
            print_note(file.summary())
    if report:
        print_note(
            f"Split {data.split_rows:,} of over {MAX_TOKENS} tokens. "
            f"Training on {len(data.sentences):,} texts; {len(data.held_out):,} are held out to "
            f"validate.\n{_words(data, base)}"
        )
    return data


def _words(data: "Prepared", base: "Base | None") -> str:
    words = f"{data.words:,} words, seen {data.recipe.min_count} times or more"
    if not base:
        return f"The vocabulary has {words}; {data.unknown_share:.1%} of the tokens are unknown."
    advice = " If this is another language, --recipe small may do better."
    return (
        f"Tuning {base.name}, to which {data.unknown_share:.1%} of the tokens are new. It gains "
        f"{words}.{advice * (data.unknown_share > FOREIGN_SHARE)}"
    )


def _review(bundle: "Bundle", data: "Prepared") -> None:
    from ctrlgen.lm import DiffusionLM
    from ctrlgen.training.health import symptoms

    # With nothing pinned or repaired, since either would hide a collapsed model.
    # A tuned model cannot collapse into padding, and each of its samples costs far more.
    tuned = bundle.denoiser.takes_new_words
    preset = "fast" if tuned else "default"
    lm = DiffusionLM(bundle)
    samples = lm.generate(n=32, seed=0, preset=preset, pin_end=tuned, repair=0, best_of=1)
    for warning in symptoms([sample.tokens for sample in samples], data.held_out, bundle.corpus):
        print_note(f"Warning: {warning}")
