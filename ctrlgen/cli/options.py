"""Flags that several commands share."""

import argparse
from typing import Any, get_args

from ctrlgen.sampling.settings import PRESETS, Settings


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default="e2e", help="a shipped model or a folder (default: e2e)")
    parser.add_argument("--device", help="cpu, cuda, mps… (default: the best one present)")


def add_settings(parser: argparse.ArgumentParser) -> None:
    """A flag for each field of `Settings`."""
    group = parser.add_argument_group("sampler", "A preset sets defaults; each flag overrides it.")
    group.add_argument("--preset", default="default", choices=PRESETS, type=str.lower)
    for name, field in Settings.model_fields.items():
        kind, *_ = get_args(field.annotation) or (field.annotation,)
        form: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if kind is bool
            else {"type": kind, "metavar": "N" if kind is int else "X"}
        )
        group.add_argument(f"--{name.replace('_', '-')}", help=field.description, **form)


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that those flags stand for."""
    given = {name: getattr(args, name) for name in ("preset", *Settings.model_fields)}
    return {name: value for name, value in given.items() if value is not None}
