"""Flags that several commands share."""

import argparse
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from ctrlgen.sampling.settings import PRESETS, Settings

if TYPE_CHECKING:
    from ctrlgen.eval.teacher import FluencyJudge


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="e2e",
        help="a shipped model (default: e2e), a folder or a Hugging Face id",
    )
    parser.add_argument("--device", help="cpu, cuda, mps… (default: the best one present)")


def add_teacher(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--teacher",
        metavar="MODEL",
        help="the judge of fluency: a causal model of transformers, by folder or id (default: "
        "for e2e in a clone of the repository, its own teacher; otherwise none)",
    )


def teacher_of(args: argparse.Namespace) -> "FluencyJudge | None":
    from ctrlgen.eval.teacher import E2E_TEACHER, HubTeacher, Teacher

    if args.teacher:
        return HubTeacher(args.teacher)
    return Teacher.load() if args.model == "e2e" and E2E_TEACHER.exists() else None


def add_settings(parser: argparse.ArgumentParser) -> None:
    """A flag for each field of `Settings`."""
    group = parser.add_argument_group("sampler", "A preset sets defaults; each flag overrides it.")
    group.add_argument("--preset", default="default", choices=PRESETS, type=str.lower)
    for name, field in Settings.model_fields.items():
        form = _form(field.annotation)
        group.add_argument(f"--{name.replace('_', '-')}", help=field.description, **form)


def _form(annotation: Any) -> dict[str, Any]:
    """How argparse should read a setting of this type."""
    if annotation is bool:
        return {"action": argparse.BooleanOptionalAction}
    if annotation is float:
        return {"type": float, "metavar": "X"}
    if get_origin(annotation) is Literal:
        return {"type": str.lower, "choices": get_args(annotation)}
    return {"type": int, "metavar": "N"}


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords that those flags stand for."""
    given = {name: getattr(args, name) for name in ("preset", *Settings.model_fields)}
    return {name: value for name, value in given.items() if value is not None}
