"""A filled form, and the `ctrlgen generate` command that gives the same samples."""

import shlex
from dataclasses import dataclass

from ctrlgen.errors import InputError, quoted
from ctrlgen.lm import fresh_seed


@dataclass(frozen=True)
class Command:
    model: str
    specs: list[str]
    n: int
    seed: int
    preset: str = "default"
    device: str | None = None

    @property
    def words(self) -> list[str]:
        """The arguments after `ctrlgen`."""
        words = ["generate", "--model", self.model]
        words += [word for spec in self.specs for word in ("--control", spec)]
        words += ["-n", str(self.n), "--seed", str(self.seed)]
        words += ["--preset", self.preset] if self.preset != "default" else []
        words += ["--device", self.device] if self.device else []
        return words

    def __str__(self) -> str:
        return " ".join(["ctrlgen", *map(_quote, self.words)])


def read_seed(typed: str) -> int:
    """The number in the Seed box, or a new one if the box is empty."""
    typed = typed.strip()
    if typed and not (typed.isdecimal() and len(typed) <= 100):
        raise InputError(
            f"Seed must be a whole number from 0 up, not {quoted(typed)}. "
            "Leave it empty for a new one each time."
        )
    return int(typed) if typed else fresh_seed()


def _quote(word: str) -> str:
    """A terminal would act on a pasted control character even in quotes, so those are spelt out."""
    if word.isprintable():
        return shlex.quote(word)
    plain = set(range(32, 127)) - set(b"\\'!")
    spelt = (chr(b) if b in plain else f"\\{b:03o}" for b in word.encode(errors="replace"))
    return f"$'{''.join(spelt)}'"
