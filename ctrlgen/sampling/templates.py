"""Text that a request gives, with gaps: its words, and printing it as typed."""

import re
from collections.abc import Sequence

from ctrlgen.constraints import Printed, fits
from ctrlgen.errors import InputError, quoted
from ctrlgen.text.layout import Gap, Template
from ctrlgen.text.splitting import normalize
from ctrlgen.text.tokens import detokenize, spaces, tokenize


def with_gaps_of(template: Template, length: int | None) -> Template:
    """With a `length`, every gap that may not be empty gets exactly that many tokens."""
    return tuple(
        Gap(length, length) if length and isinstance(item, Gap) and item.shortest else item
        for item in template
    )


def given_tokens(template: Template) -> list[str]:
    return [token for item in template if isinstance(item, str) for token in tokenize(item)]


def spaced_as_typed(template: Template) -> Printed:
    """The texts in which the printer's own rule spaces the given pieces as they were typed.

    Automata over characters know only that rule, so beside one no other text may be drawn.
    """
    for word in ("10", "something"):  # "___%" is closed up after a number only
        filled = (i if isinstance(i, str) else f" {word} " * i.shortest for i in template)
        tokens = tokenize(" ".join(filled))
        if normalize(render(tokens, [template])) == (usual := detokenize(tokens)):
            pieces = (normalize(i).strip() if isinstance(i, str) else Gap(0) for i in template)
            return Printed(**vars(fits(tuple(pieces), split=list)))
    raise InputError(
        "beside a control of words or characters, given text must be spaced as ctrlgen prints it: "
        f"{quoted(usual.replace(word, '___'), 200)}. Type it so, or drop that control."
    )


def render(tokens: Sequence[str], templates: Sequence[Template]) -> str:
    """Ordinary text for `tokens`, in which the given pieces keep their own spelling and spacing."""
    before, words, line = spaces(tokens), list(tokens), "".join(f"{token} " for token in tokens)
    typed: set[int] = set()
    dashes: set[int] = set()  # where one was typed against a gap
    for template in templates:
        match = re.fullmatch("".join(map(_pattern, template)), line)
        for group, piece in enumerate((item for item in template if isinstance(item, str)), 1):
            first, end = (line.count(" ", 0, i) for i in match.span(group)) if match else (0, 0)
            if first == end or not typed.isdisjoint(range(first, end)):
                continue
            typed.update(range(first, end))
            words[first:end] = [piece.strip(), *[""] * (end - first - 1)]
            before[first + 1 : end] = [""] * (end - first - 1)
            dashes.update(i for i, edge in ((first, piece[0]), (end, piece[-1])) if edge in "—–")
    # A piece's own spacing can change how its neighbours are read. Then more spaces are needed.
    for spacing in (["" if i in dashes else space for i, space in enumerate(before)], before):
        if tokenize(text := "".join(map(str.__add__, spacing, words))) == list(tokens):
            return text
    return " ".join(filter(None, words))


def _pattern(item: str | Gap) -> str:
    if isinstance(item, str):
        return "(" + "".join(f"{re.escape(token)} " for token in tokenize(item)) + ")"
    return rf"(?:\S+ ){{{item.shortest},{'' if item.longest is None else item.longest}}}?"
