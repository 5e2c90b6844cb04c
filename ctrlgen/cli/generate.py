"""Write text, one sample a line."""

import argparse
import gc
import os
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

from ctrlgen.cli.flags import add_encoding, add_out, add_seed
from ctrlgen.cli.options import add_model, add_plugin, add_settings, add_writer
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import home_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="NAME[@WEIGHT]=VALUE",
        help="a requirement, such as length=20; repeat it to compose (see `ctrlgen controls`)",
    )
    parser.add_argument(
        "--requests",
        type=Path,
        metavar="FILE",
        help='JSON Lines of {"controls": [...]}, or a table with one column a control; '
        "add --sheet NAME to choose a workbook's sheet",
    )
    parser.add_argument("--sheet", help=argparse.SUPPRESS)  # described with --requests
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="COLUMN=CONTROL",
        help="take a control's values from this column, and carry the others through",
    )
    add_encoding(parser)
    add_out(parser, ".csv, .tsv, .xlsx, .jsonl or .txt", replaced="--out or --trace")
    parser.add_argument("-n", type=int, help="samples a request (default: 5; 1 with --requests)")
    add_seed(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    trace = parser.add_argument(
        "--trace", type=home_path, metavar="FILE.html", help="write a replay page"
    )
    redraw = parser.add_argument_group("redrawing", "Up to 5n + 20 draws; a shortfall exits 1.")
    redraw.add_argument("--strict", action="store_true", help="only samples that meet the controls")
    redraw.add_argument("--unique", action="store_true", help="no text twice")
    redraw.add_argument("--novel", action="store_true", help="no sentence of the training corpus")
    add_writer(parser)
    add_settings(parser, rare=[trace, add_model(parser), add_plugin(parser)])


def run(args: argparse.Namespace) -> int:
    if args.column and not args.requests:
        raise InputError("--column names a column of --requests. Pass that file too.")
    if args.sheet and not args.requests:
        raise InputError("--sheet names a sheet of --requests. Pass that file too.")
    gc.disable()  # imports make no garbage, so looking for it only slows them
    from ctrlgen.cli.job import open_job, run_job
    from ctrlgen.devices import keep_freed_memory, make_accelerator

    gc.freeze()
    gc.enable()
    keep_freed_memory()
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        with open_job(args) as job:
            return run_job(job, args)
    if args.trace:
        raise InputError("--trace follows one process. Run it without torchrun.")
    accelerator = make_accelerator(args.device)
    args.device = args.device or accelerator.device
    with ExitStack() as stack:
        stack.callback(accelerator.end_training)
        if not accelerator.is_main_process:  # every process gets every sample, and one prints
            silence = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8"))
            stack.enter_context(redirect_stdout(silence))
            stack.enter_context(redirect_stderr(silence))
        job = stack.enter_context(open_job(args, True, writes=accelerator.is_main_process))
        accelerator.wait_for_everyone()  # so that all have read the side file before it grows
        return run_job(job, args)
