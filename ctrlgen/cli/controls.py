"""List what can be asked of a model, with examples."""

import argparse
import shlex
import textwrap

from ctrlgen.cli.options import add_model
from ctrlgen.errors import CtrlgenError

add_arguments = add_model


def run(args: argparse.Namespace) -> int:
    from ctrlgen.control import blame
    from ctrlgen.lm import DiffusionLM
    from ctrlgen.registry import control_class, control_names

    bundle = DiffusionLM.from_pretrained(args.model, args.device).bundle
    words = len(bundle.vocabulary.words)
    print(f"{args.model}: {words:,} words, texts of up to {bundle.max_length} tokens")
    for name in control_names(bundle):
        try:
            kind = control_class(name, bundle)
            with blame(name):
                choices = kind.choices(bundle, name)
        except CtrlgenError as error:
            lines = [f"not available: {error}"]
        else:
            lines = [(kind.__doc__ or "").strip().partition("\n")[0]]
            example = kind.example or next((v for values in choices.values() for v in values), "")
            lines += [f"--control {shlex.quote(f'{name}={example}')}"]
            lines += [f"{heading}: {', '.join(values)}" for heading, values in choices.items()]
        print(f"\n{name}")
        for line in filter(None, lines):
            print(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="      "))
    return 0
