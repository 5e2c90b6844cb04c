"""A house style: the controls that a document is held to, and which of them a sentence breaks."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from ctrlgen.control import Control, attributed, automata_of, writes
from ctrlgen.documents.sentences import STAND_INS
from ctrlgen.errors import InputError, quoted
from ctrlgen.lm import DiffusionLM
from ctrlgen.sampling.appraisal import judged
from ctrlgen.sampling.bound import bind
from ctrlgen.sampling.scopes import Each, Scope
from ctrlgen.text.outline import EACH
from ctrlgen.text.sentences import split_sentences

OF_WORDS = ("exclude", "wordlist", "spelling")  # they hold of a text if they do of its sentences
_STAND_IN = re.compile("|".join(STAND_INS))


class Rule:
    """One control, which is asked of each sentence, or else of the whole document."""

    def __init__(self, control: Control, load: Callable[[], DiffusionLM]) -> None:
        self.spec, self.load = control.spec, load
        is_scoped = isinstance(control, Scope) and control.position == EACH
        self.inner = inner = control.inner if isinstance(control, Scope) and is_scoped else control
        with attributed(control):
            outline = inner.outline()
        self.is_of_words = inner.name in OF_WORDS
        self.is_of_length = inner.purpose == "Size" or inner.name == "grade"
        self.is_whole = inner.purpose == "Size" and not is_scoped
        if outline.cut or outline.unit == "line" or isinstance(inner, Scope):
            raise InputError(f"{quoted(self.spec)} cannot be asked of a document. Leave it out.")
        if not (is_scoped or self.is_of_words or self.is_of_length):
            raise InputError(
                f"{quoted(self.spec)} would hold of the whole document at once. Ask it of each "
                f"sentence, as in each:{inner.name}=…"
            )

    @property
    def control(self) -> Control:
        """As it is asked of a sentence, which may become two."""
        return self.inner if self.is_of_words else Each(self.inner)

    def holds(self, text: str) -> bool:
        """Of one sentence; or if the rule is of the whole, of all of them."""
        return self._judge(_STAND_IN.sub("|", text) if self.is_of_words else text)

    @cached_property
    def _judge(self) -> Callable[[str], bool]:
        """Controls of words and of length read only the text, so no model is loaded for them."""
        inner = self.inner
        if not (self.is_of_words or self.is_of_length):
            view, (bound,) = bind([inner], self.load().bundle, self.load().writer)
            return cache(lambda text: judged(bound, text, view).satisfied is not False)
        if writes(inner, "verdict"):
            return lambda text: inner.verdict(text).satisfied is not False
        automata = automata_of(inner)
        return lambda text: all(automaton.accepts(text) for automaton in automata)


class Style:
    def __init__(self, controls: Sequence[Control], load: Callable[[], DiffusionLM]) -> None:
        self.prompts = [control for control in controls if control.name == "prompt"]
        rules = [Rule(control, load) for control in controls if control not in self.prompts]
        if not rules:
            raise InputError(
                "only sentences that break a control are changed, so give one that can be checked, "
                "as in --control exclude=very or --control each:words=-25."
            )
        self.of_each = [rule for rule in rules if not rule.is_whole]
        self.of_whole = [rule for rule in rules if rule.is_whole]

    def broken_by(self, sentence: str, is_heading: bool = False) -> list[Rule]:
        rules = (rule for rule in self.of_each if rule.is_of_words or not is_heading)
        return [rule for rule in rules if not rule.holds(sentence)]

    def bans(self, word: str) -> bool:
        return any(rule.is_of_words and not rule.holds(word) for rule in self.of_each)

    def allows(self, text: str) -> bool:
        """Of a rewrite, which may have several sentences."""
        return not any(map(self.broken_by, split_sentences(text)))

    def broken_by_whole(self, sentences: Sequence[str]) -> list[Rule]:
        return [rule for rule in self.of_whole if not rule.holds("\n\n".join(sentences))]
