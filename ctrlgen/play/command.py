"""A filled form as a `ctrlgen generate` command. The page runs what it shows, so the two agree."""

import argparse
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ctrlgen.cli.main import build_parser
from ctrlgen.lm import fresh_seed


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]  # those after `ctrlgen`

    @classmethod
    def of(
        cls,
        model: str,
        specs: Iterable[str],
        n: int,
        seed: str = "",
        preset: str = "default",
        device: str | None = None,
    ) -> Self:
        """With no seed, it draws one."""
        words = ["generate", "--model", model]
        words += [word for spec in specs for word in ("--control", spec)]
        words += ["-n", str(n), "--seed", seed.strip() or str(fresh_seed())]
        words += ["--preset", preset] if preset != "default" else []
        words += ["--device", device] if device else []
        return cls(tuple(words))

    def parse(self) -> argparse.Namespace:
        return build_parser().parse_args(self.words)

    def __str__(self) -> str:
        return " ".join(["ctrlgen", *map(_quote, self.words)])


def _quote(word: str) -> str:
    """A terminal would act on a pasted control character even in quotes, so those are spelt out."""
    if word.isprintable():
        return shlex.quote(word)
    plain = set(range(32, 127)) - set(b"\\'!")
    spelt = (chr(b) if b in plain else f"\\{b:03o}" for b in word.encode(errors="replace"))
    return f"$'{''.join(spelt)}'"
