"""A filled form, and the `ctrlgen generate` command that gives the same samples."""

import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import mslex


@dataclass(frozen=True)
class Command:
    model: str
    specs: list[str]
    n: int
    seed: int
    preset: str = "default"
    device: str | None = None
    writer: str | None = None

    @property
    def words(self) -> list[str]:
        words = ["ctrlgen", "generate", "--model", self.model]
        words += [word for spec in self.specs for word in ("--control", spec)]
        words += ["-n", str(self.n), "--seed", str(self.seed)]
        words += ["--preset", self.preset] if self.preset != "default" else []
        words += ["--device", self.device] if self.device else []
        words += ["--writer", self.writer] if self.writer else []
        return words

    def lines(self, platform: str = sys.platform) -> dict[str, str]:
        """The command as it is typed into each of the platform's shells, by the shell's name."""
        words = self.words
        if platform != "win32":
            return {"a terminal": " ".join(map(_quote_for_bash, words))}
        name = "PowerShell 7.3 or later" if _needs_new_powershell(words) else "PowerShell"
        lines = {name: " ".join(map(_quote_for_powershell, words))}
        if all(word.isprintable() for word in words):  # cmd.exe has no escape for a line break
            lines["Command Prompt"] = mslex.join(words)
        return lines


def _quote_for_bash(word: str) -> str:
    """A terminal acts on a pasted control character even inside quotes, so those are escaped."""
    if word.isprintable():
        return shlex.quote(word)
    plain = set(range(32, 127)) - set(b"\\'!")
    escaped = (chr(b) if b in plain else f"\\{b:03o}" for b in word.encode(errors="replace"))
    return f"$'{''.join(escaped)}'"


def _quote_for_powershell(word: str) -> str:
    """PowerShell treats curly quotes as straight ones, so they are escaped too."""
    if re.fullmatch(r"[\w=-]+", word, re.ASCII):
        return word
    if word.isprintable():
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    word = re.sub('[`$"“”„]', r"`\g<0>", word)
    escaped = (c if c.isprintable() else f"$([char]::ConvertFromUtf32({ord(c)}))" for c in word)
    return f'"{"".join(escaped)}"'


def _needs_new_powershell(words: Sequence[str]) -> bool:
    """Older ones pass on a double quote or a final backslash unescaped, so it is misread."""
    return any('"' in word or word.endswith("\\") for word in words)
