"""The `ctrlgen` command. Exit status: 0, 1 for a shortfall, 2 for bad input."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import version
from typing import NoReturn

from ctrlgen.cli import (
    bench,
    controls,
    evaluate,
    generate,
    play,
    rewrite,
    score,
    train,
    train_control,
)
from ctrlgen.cli.options import load_plugins
from ctrlgen.errors import CtrlgenError, InputError
from ctrlgen.jobs.notes import warnings_as_notes
from ctrlgen.sampling.specs import check_spec
from ctrlgen.text.terminal import Printable, print_note

COMMANDS = {
    "generate": generate,
    "rewrite": rewrite,
    "score": score,
    "controls": controls,
    "play": play,
    "train": train,
    "train-control": train_control,
    "eval": evaluate,
    "bench": bench,
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def build_parser() -> Parser:
    parser = Parser(prog="ctrlgen", description="Write text under plug-and-play controls.")
    parser.add_argument("--version", action="version", version=version("ctrlgen"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        # No abbreviations: a flag added later would break the scripts that rely on them.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # whatever the locale
    try:
        args = build_parser().parse_args(argv)
        note_once = cache(print_note)  # many rows of a job may give the same warning
        with redirect_stdout(Printable(sys.stdout)), warnings_as_notes(note_once):
            load_plugins(args)
            for spec in getattr(args, "control", ()):
                check_spec(spec, model_is_named=args.model is not None)
            status = args.run(args)
            sys.stdout.flush()
        return status
    except CtrlgenError as error:
        print_note(f"ctrlgen: {error}")
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        print_note("ctrlgen: out of memory. Use a smaller file, or ask for less at once.")
    except OSError as error:
        _drop_unwritable_output()
        if isinstance(error, BrokenPipeError):  # as in `ctrlgen generate | head`
            return 141
        print_note(
            f"ctrlgen: {error.filename or 'input or output failed'}: {error.strerror or error}."
        )
    return 2


def _drop_unwritable_output() -> None:
    """Otherwise Python would try to flush it again at exit, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
