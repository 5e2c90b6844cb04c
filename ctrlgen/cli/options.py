"""Flags that several commands share."""

import argparse
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from ctrlgen.files.atomic import home_path
from ctrlgen.files.defaults import DEFAULT, DefaultModel
from ctrlgen.sampling.settings import PRESETS, Settings

if TYPE_CHECKING:
    from ctrlgen.eval.teacher import FluencyJudge
    from ctrlgen.lm import DiffusionLM

EVERYDAY_SETTINGS = ("temperature", "best_of", "allow_harmful")  # the rest are shown by --help-all


def add_model(parser: argparse.ArgumentParser) -> argparse.Action:
    """Returns the flag --device, which few users need."""
    parser.add_argument(
        "--model",
        help=f"{DEFAULT} (the default), e2e, stories, a folder or a Hugging Face id",
    )
    return parser.add_argument("--device", help="cpu, cuda, mps… (default: the best one present)")


def add_plugin(parser: argparse.ArgumentParser) -> argparse.Action:
    return parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        type=home_path,
        metavar="FILE.py",
        help="run this file, and offer the controls in it",
    )


def load_plugins(args: argparse.Namespace) -> None:
    for path in getattr(args, "plugin", ()):
        from ctrlgen.sampling.registry import load_plugin  # only now, since it imports torch

        load_plugin(path)


def add_writer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--writer",
        metavar="MODEL",
        help="a chat model: a Hugging Face id, a folder, URL#MODEL, or none (default: SmolLM2 "
        "1.7B, for prompt, rewrite and facts on english)",
    )


def settle_model(args: argparse.Namespace, specs: Iterable[str] = ()) -> str:
    """The model named, or the default one for these controls, which `args` then names."""
    if args.model is None:
        args.model = DefaultModel().for_controls(specs)
    return args.model


def check_controls(args: argparse.Namespace) -> None:
    """Refuse a bad --control before any download. A named model may have controls of its own."""
    from ctrlgen.sampling.registry import parse_control

    for spec in getattr(args, "control", []) if args.model is None else ():
        parse_control(spec)


def load_model(args: argparse.Namespace, specs: Iterable[str] = ()) -> "DiffusionLM":
    """`specs` are any controls beside those of --control."""
    from ctrlgen.lm import DiffusionLM

    check_controls(args)
    model = settle_model(args, [*getattr(args, "control", []), *specs])
    return DiffusionLM.from_pretrained(model, args.device, getattr(args, "writer", None))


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


def add_settings(parser: argparse.ArgumentParser, rare: Iterable[argparse.Action] = ()) -> None:
    """A flag for each field of `Settings`. Most are shown only by --help-all, as the `rare` are."""
    group = parser.add_argument_group("sampler", "A preset sets defaults; each flag overrides it.")
    group.add_argument("--preset", default="default", choices=PRESETS, type=str.lower)
    hidden = {flag: flag.help for flag in rare}
    for name, field in Settings.model_fields.items():
        form = _form(field.annotation)
        flag = group.add_argument(f"--{name.replace('_', '-')}", help=field.description, **form)
        if name not in EVERYDAY_SETTINGS:
            hidden[flag] = flag.help
    for flag in hidden:
        flag.help = argparse.SUPPRESS
    group.add_argument(
        "--help-all", action=_HelpAll, nargs=0, const=hidden, help="show every flag and setting"
    )


class _HelpAll(argparse.Action):
    """Its `const` has the help of each hidden flag."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        for flag, description in self.const.items():
            flag.help = description
        parser.print_help()
        parser.exit()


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
