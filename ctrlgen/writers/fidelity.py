"""Whether a rewrite keeps its source's meaning: by the rules first, and then by entailment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

import torch

from ctrlgen.writers.brief import Brief
from ctrlgen.writers.entailment import LIKELY, SURE, Inference, load_entailment
from ctrlgen.writers.instructions import Job, instructions
from ctrlgen.writers.meaning import rewrite as rules
from ctrlgen.writers.meaning.difference import Difference
from ctrlgen.writers.meaning.rewrite import Licence
from ctrlgen.writers.meaning.words import new_words

# In nats of the writer's log-probability.
FORWARD, BACKWARD = 1.5, 1.0  # times log p(it invents nothing), and log p(it loses nothing)
EDIT = 2.5  # for each word changed, in the jobs that should change few
# A shortening also costs DOUBT · log(1 + p(not entailed) / CERTAIN). Nearly all shortenings are
# probably entailed, so this log scale is needed to favour the few that almost certainly are.
DOUBT = 1.5
BROKEN = 20.0  # for breaking a rule
CERTAIN = 1e-3  # values of p(not entailed) below this count as about equally certain
SAME = 0.97  # entailment above this, both ways, overrides the rules on negations and conditions
RECAST = ("negation", "condition")
FLOOR = 0.02  # below this, a probability of entailment tells nothing more


@dataclass(frozen=True)
class Rewording:
    """What a request asks to have done to a text."""

    job: Job
    source: str
    licence: Licence = "paraphrase"
    given: str = ""  # the user's other words, whose names and numbers are not invented

    @classmethod
    def of(cls, source: str, asked: Brief, *, alone: bool, turns: bool, too_long: bool) -> Self:
        """Choose the job from the request's other controls, whose joined brief is `asked`.

        `alone`: there are none. `turns`: one sets the meaning, as a label or a field's value does.
        `too_long`: the source exceeds a limit on size.
        """
        job: Job = "paraphrase" if alone else "shorten" if too_long else "edit"
        job = "change" if asked.prompt else "turn" if turns else job
        adds = any(words.casefold() not in source.casefold() for words in asked.words)
        licence: Licence = "change" if asked.prompt or adds else "paraphrase"
        licence = "turn" if job == "turn" else "shorten" if too_long else licence
        return cls(job, source, licence, "\n".join([asked.prompt, *asked.words]).strip())

    @property
    def brief(self) -> Brief:
        keep = rules.essential_words(self.source) if self.job == "shorten" else []
        return Brief(self.job, source=self.source, keep=tuple(keep))


class Fidelity:
    def __init__(self, rewording: Rewording, device: torch.device | None) -> None:
        """With no `device` there is no entailment model, and only the rules are checked."""
        self.rewording, self.source, self.device = rewording, rewording.source, device
        self.adds = bool(new_words(rewording.given, self.source))

    def faults(self, texts: Sequence[str]) -> list[str]:
        """For each text, why it may not stand for the source, or ""."""
        return [self._broken_rule(text) or self._doubt(text) for text in texts]

    def scores(self, texts: Sequence[str]) -> list[float]:
        return [*map(self._score, texts)]

    def _score(self, text: str) -> float:
        job, is_broken = self.rewording.job, bool(self._broken_rule(text))
        score = -BROKEN * is_broken
        if instructions()[job].sparing:
            score -= EDIT * _words_changed(self.source, text)
        if is_broken or not self._is_checked(text):
            return score
        forward, backward = self._forward(text).entailment, self._backward(text).entailment
        score -= DOUBT * math.log1p((1 - forward) / CERTAIN) * (job == "shorten")
        return score + FORWARD * _log(forward) + BACKWARD * _log(backward)

    def dropped(self, text: str) -> tuple[str, ...]:
        return tuple(rules.dropped(self.source, text))

    def _broken_rule(self, text: str) -> str:
        job, licence, given = self.rewording.job, self.rewording.licence, self.rewording.given
        if job == "paraphrase" and not rules.is_reworded(self.source, text):
            return "is not really reworded"
        if job == "change" and text == self.source:
            return "is unchanged"
        if rules.breaks_off(self.source, text):
            return "breaks off"
        # A shortening needs no new word, so it may have none that no model has checked.
        checked = bool(self.device) or job != "shorten"
        faults = rules.rewrite_faults(
            self.source, text, licence, given=given, allow_new_words=checked
        )
        return str(faults[0]) if faults and not self._only_recasts(text, faults) else ""

    def _only_recasts(self, text: str, faults: Sequence[Difference]) -> bool:
        """The rules see a lost condition where "if they are over 16" becomes "guests over 16"."""
        if not self._is_checked(text) or any(fault.kind not in RECAST for fault in faults):
            return False
        return all(infer(text).entailment > SAME for infer in (self._backward, self._forward))

    def _is_checked(self, text: str) -> bool:
        """Whether entailment is checked. A "turn", as of sentiment, is meant to contradict."""
        return bool(self.device) and self.rewording.job != "turn" and text != self.source

    def _forward(self, text: str) -> Inference:
        return load_entailment(self.device).infer(self.source, text)

    def _backward(self, text: str) -> Inference:
        return load_entailment(self.device).infer(text, self.source)

    def _doubt(self, text: str) -> str:
        """Why the entailment model rejects the text, or "".

        A text with a requested change of tone, or an added word, is often not entailed by its
        source. So such a text is rejected only if it contradicts the source.
        """
        if not self._is_checked(text):
            return ""
        if (forward := self._forward(text)).contradiction > LIKELY:
            return "contradicts the source"
        if self.rewording.job == "change" or self.adds:
            return ""
        if forward.entailment < SURE:
            return "does not follow from the source"
        keeps_all = self.rewording.licence == "shorten" or self._backward(text).entailment >= LIKELY
        return "" if keeps_all else "loses a part of the source"


def _log(probability: float) -> float:
    return math.log(max(probability, FLOOR))


def _words_changed(source: str, text: str) -> int:
    """Words are compared as typed, with their markup and punctuation."""
    edits = SequenceMatcher(None, source.split(), text.split(), autojunk=False).get_opcodes()
    return sum(max(b - a, j - i) for edit, a, b, i, j in edits if edit != "equal")
