"""Change the sentences of a Markdown or text document that break a control, and nothing else."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from ctrlgen.cli.flags import add_encoding, add_out, add_seed
from ctrlgen.cli.options import add_model, add_plugin, add_settings, add_writer
from ctrlgen.files.atomic import home_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=home_path, help="Markdown or plain text; - is stdin")
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a rule, such as exclude=very, each:words=-25 or grade=-8; repeat it for several",
    )
    add_encoding(parser)
    add_out(parser, "here, and not to stdout")
    add_seed(parser)
    add_writer(parser)
    add_settings(parser, rare=[add_model(parser), add_plugin(parser)])


def run(args: argparse.Namespace) -> int:
    from ctrlgen.cli.rewriting import Rewriting
    from ctrlgen.devices import keep_freed_memory
    from ctrlgen.files.export import check_free
    from ctrlgen.files.lock import locked

    keep_freed_memory()
    if args.out:
        source = Path("/dev/stdin") if str(args.file) == "-" else args.file
        check_free(args.out, args.overwrite, source)
    with locked(args.out) if args.out else nullcontext():
        return Rewriting(args).run()
