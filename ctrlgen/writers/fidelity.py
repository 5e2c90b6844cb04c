"""Whether a rewrite keeps its source's meaning: by the rules first, and then by entailment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

import torch

from ctrlgen.writers.brief import Brief, Job
from ctrlgen.writers.entailment import LIKELY, Inference, load_entailment
from ctrlgen.writers.meaning import rewrite as rules
from ctrlgen.writers.meaning.rewrite import Licence
from ctrlgen.writers.meaning.words import new_words

# In nats of the writer's log-probability.
FORWARD, BACKWARD = 1.5, 1.0  # times log p(it invents nothing), and log p(it loses nothing)
EDIT = 2.5  # for each word changed, in the jobs that should change few
DOUBT = 1.5  # times log p(a shortening does not follow): nearly all are likely to, but few are sure
BROKEN = 20.0  # for breaking a rule
SURE = 0.9  # below this, a text that seems to follow has often changed a word's sense
CERTAIN = 1e-4  # a smaller doubt tells nothing more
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
        """`asked` is the other controls' brief. `turns` is whether one asks for a label."""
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
        found = self._inferences(texts)
        return [
            self._broken_rule(t) or (self._doubt(*found[t]) if t in found else "") for t in texts
        ]

    def scores(self, texts: Sequence[str]) -> list[float]:
        found, scores = self._inferences(texts), []
        for text in texts:
            score = -BROKEN * bool(self._broken_rule(text))
            if self.rewording.job in ("edit", "turn"):
                score -= EDIT * _words_changed(self.source, text)
            if self.rewording.job == "shorten":
                doubt = 1 - found[text][0].entailment if text in found else 1
                score -= DOUBT * math.log1p(doubt / CERTAIN)
            for weight, inference in zip((FORWARD, BACKWARD), found.get(text, ()), strict=False):
                score += weight * math.log(max(inference.entailment, FLOOR))
            scores.append(score)
        return scores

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
        return str(faults[0]) if faults else ""

    def _inferences(self, texts: Sequence[str]) -> dict[str, tuple[Inference, Inference]]:
        """From the source to each text that keeps the rules, and back."""
        if not self.device or self.rewording.job == "turn":  # a turn is meant to contradict
            return {}
        texts = [text for text in texts if text != self.source and not self._broken_rule(text)]
        if not texts:  # so that the model is not loaded
            return {}
        infer = load_entailment(self.device).infer
        return {text: (infer(self.source, text), infer(text, self.source)) for text in texts}

    def _doubt(self, forward: Inference, backward: Inference) -> str:
        """A change of tone, or a word worked in, often does not follow. It must not contradict."""
        if forward.contradiction > LIKELY:
            return "contradicts the source"
        if self.rewording.job == "change" or self.adds:
            return ""
        if forward.entailment < SURE:
            return "does not follow from the source"
        keeps_all = self.rewording.licence == "shorten" or backward.entailment >= LIKELY
        return "" if keeps_all else "loses a part of the source"


def _words_changed(source: str, text: str) -> int:
    """Words are compared as typed, with their markup and punctuation."""
    edits = SequenceMatcher(None, source.split(), text.split(), autojunk=False).get_opcodes()
    return sum(max(b - a, j - i) for edit, a, b, i, j in edits if edit != "equal")
