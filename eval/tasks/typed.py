"""Targets made from a request as a user types it, with the same request put to the baselines."""

from collections.abc import Sequence
from typing import Any

from ctrlgen import Control, InputError
from ctrlgen.controls import Chars, Exclude, Facts, Include, Keywords, Wordlist, Words
from ctrlgen.eval.goals import CheckedGoal, Instruction, Target
from ctrlgen.eval.tasks.patterns import any_of, holding
from ctrlgen.sampling.registry import parse_control
from ctrlgen.writers.brief import Brief, Job


def typed(request: Sequence[Control | str], **fields: Any) -> Target:
    """Its goals are the exact controls. Only a reader can judge the controls of meaning."""
    meaning, exact = {}, []
    for item in request:
        name, _, value = str(item).partition("=")
        if name in ("prompt", "rewrite", "facts"):
            meaning[name] = value
        else:
            exact.append(parse_control(item) if isinstance(item, str) else item)
    wording = [*map(_worded, exact)]
    asked = Brief(
        _job(meaning, exact),
        meaning.get("prompt", ""),
        meaning.get("rewrite", ""),
        tuple(Facts(meaning["facts"]).pairs) if "facts" in meaning else (),
        tuple(words for words, _, _ in wording),
        max_pieces=128,
    )
    matches, avoids = ([p for one in wording for p in one[part]] for part in (1, 2))
    shown = " | ".join([*map("=".join, meaning.items()), *asked.requirements])
    fields |= {"instruction": Instruction(asked, matches, avoids), "context": shown, "name": shown}
    return Target([CheckedGoal(c.spec, c.check) for c in exact], controls=request, **fields)


def _job(meaning: dict[str, str], exact: Sequence[Control]) -> Job:
    if "rewrite" not in meaning:
        return "facts" if "facts" in meaning else "prompt"
    if "prompt" in meaning:
        return "change"
    return "shorten" if any(isinstance(c, Chars | Words) for c in exact) else "paraphrase"


def _worded(control: Control) -> tuple[str, list[str], list[str]]:
    """The control in words, as patterns to match, and as patterns to avoid."""
    match control:
        case Chars(least=least, most=most):
            return f"{_range(least, most)} characters.", [f".{{{least},{most or ''}}}"], []
        case Words(least=least, most=most):
            more = f"{{{least - 1},{most - 1 if most else ''}}}"
            return f"{_range(least, most)} words.", [rf"\S+( \S+){more}"], []
        case Include(items=items):
            return f'Include "{" or ".join(items)}".', [holding(items)], []
        case Keywords(items=items):
            patterns = [holding(control.forms(item)) for item in items]
            return f"Use the words: {', '.join(items)}.", patterns, []
        case Exclude(items=items):
            patterns = [holding(control.forms(item)) for item in items]
            return f"Do not use: {', '.join(items)}.", [], patterns
        case Wordlist(words=words):
            pattern = rf"\W*({any_of(words)}\W+)*{any_of(words)}\W*"
            return "Use only the text's own words.", [pattern], []
    raise InputError(f"the baselines have no wording for {control.name}.")


def _range(least: int, most: int | None) -> str:
    if most is None:
        return f"At least {least}"
    if least == most:
        return f"Exactly {most}"
    return f"At most {most}" if least == 1 else f"From {least} to {most}"
