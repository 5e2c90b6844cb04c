"""Flags of the commands that read or write a user's file, or train on one."""

import argparse
import math
import os
from pathlib import Path

from ctrlgen.errors import InputError
from ctrlgen.files.atomic import home_path


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", help="such as cp1251 or mac_roman (default: UTF-8, UTF-16 or Windows-1252)"
    )


def add_sheet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sheet", metavar="NAME", help="of a workbook (default: the first with a column sought)"
    )


def add_out(parser: argparse.ArgumentParser, writes: str, replaced: str = "--out") -> None:
    parser.add_argument(
        "--out",
        type=home_path,
        metavar="FILE",
        help=f"write {writes}; the same command continues a killed run",
    )
    parser.add_argument("--overwrite", action="store_true", help=f"replace {replaced}")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, help="default: drawn, and noted on stderr")


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", type=Path, help="text, CSV, TSV, JSON, JSON Lines, xlsx or Parquet; may be .gz"
    )
    parser.add_argument("--column", help="the column that holds the text")
    add_sheet(parser)
    add_encoding(parser)


def add_training(parser: argparse.ArgumentParser, minutes: int) -> None:
    parser.add_argument("--minutes", type=float, default=minutes, help=f"default: {minutes}")
    parser.add_argument("--device", help="cpu, cuda, mps… (default: the best one present)")


def apply_training(args: argparse.Namespace) -> None:
    """Check those flags, and have Accelerate take that device when it starts."""
    from ctrlgen.devices import pick_device

    if not 0 < args.minutes < math.inf:
        raise InputError(f"--minutes must be above 0, not {args.minutes}.")
    if args.device and (device := pick_device(args.device)).type == "cpu":
        os.environ["ACCELERATE_USE_CPU"] = "true"
    elif args.device and "WORLD_SIZE" not in os.environ:  # or each process takes its own GPU
        os.environ["ACCELERATE_TORCH_DEVICE"] = str(device)
