"""The errors that ctrlgen raises on purpose. The command line prints them and exits with 2."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError


class CtrlgenError(Exception):
    """A failure whose message names its cause and, where there is one, the fix."""


class InputError(CtrlgenError, ValueError):
    """A request that is malformed, contradictory or beyond the model."""


class BundleError(CtrlgenError):
    """A bundle or checkpoint that cannot be found, read or written."""


class ControlError(CtrlgenError):
    """A control that cannot be loaded, or that broke its contract while running."""


def quoted(text: str, limit: int = 60) -> str:
    """Quote a user's text for a one-line message, cut short if it is long."""
    shown = (c if c.isprintable() else repr(c)[1:-1] for c in text[:limit])
    return f"'{''.join(shown)}{'…' * (len(text) > limit)}'"


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the nearest ones."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = [by_folded[match] for match in get_close_matches(name[:100].casefold(), by_folded)]
    guess = f" Did you mean {' or '.join(near)}?" if near else ""
    listing = ", ".join(sorted(by_folded.values()))
    return InputError(f"unknown {kind} {quoted(name)}.{guess} Choose from: {listing}.")


def describe(error: ValidationError) -> str:
    """Pydantic's complaints on one line."""
    return "; ".join(
        ": ".join([*map(str, problem["loc"]), problem["msg"]]) for problem in error.errors()
    )
