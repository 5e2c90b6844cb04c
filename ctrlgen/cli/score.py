"""Give your own texts the model's fluency score, and each control's verdict."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from ctrlgen.cli.flags import add_encoding, add_sheet
from ctrlgen.cli.options import add_model, add_plugin, add_writer
from ctrlgen.files.atomic import home_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="text, CSV, TSV, JSON, JSON Lines, xlsx or Parquet; - is stdin"
    )
    parser.add_argument("--column", help="the column that holds the text")
    add_sheet(parser)
    add_encoding(parser)
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a requirement to judge every text by; repeat it for several",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a row")
    parser.add_argument(
        "--out", type=home_path, metavar="FILE", help="write .csv, .tsv, .xlsx, .jsonl or .txt"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace --out")
    add_model(parser)
    add_writer(parser)
    add_plugin(parser)


def run(args: argparse.Namespace) -> int:
    from ctrlgen.cli.scoring import Scoring
    from ctrlgen.files.export import check_destination
    from ctrlgen.files.lock import locked

    if args.out:
        check_destination(args.out, args.overwrite, args.file)
    with locked(args.out) if args.out else nullcontext():
        Scoring(args).run()
    return 0
