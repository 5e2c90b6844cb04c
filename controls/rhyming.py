"""Choosing the words that a line may end in, before the rest of it is written.

The first line of a rhyme ends in a word that has common partners. The others end in one of the few
partners that suit the subject best, by the likeness of the model's word vectors.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from ctrlgen import Brief, Bundle
from ctrlgen.constraints import Automaton, Worded
from ctrlgen.controls.spoken import Spoken
from ctrlgen.passages.units import DANGLING
from ctrlgen.text.outline import Part
from ctrlgen.text.pronunciation import (
    Phones,
    Said,
    pronunciations,
    rhyme,
    rhyming_part,
    said,
    spoken_words,
)
from ctrlgen.text.splitting import CLITICS, tokenize

CHOICES = 8  # partners that a line chooses among
SPARE = 3  # common partners that a first line's word has, beyond those that the scheme needs
COMMON = 4000  # of the model's words in lower case
TOO_COMMON = -7.5  # a log-frequency: a commoner word is no better a rhyme, and names no subject
FREQUENCY = 0.02  # of likeness, for each nat by which a word is commoner


class Sound(NamedTuple):
    onset: str  # the phone before the ending
    ending: Phones  # the part that rhymes


def last_word(text: str) -> Said | None:
    return next(reversed(list(spoken_words(text))), None)


class Ending(Spoken):
    """A line's last word rhymes with the `settled` ones, or has so many `partners` to come."""

    def __init__(
        self, whole: Spoken, part: Part, settled: Sequence[Said], taken: Set[str], partners: int
    ) -> None:
        super().__init__(whole.value)
        self.name, self.settled, self.taken, self.partners = "rhyme", settled, taken, partners
        self.given = {word.spelling for word in spoken_words(" ".join(whole.bundle.wanted_words))}
        self.used = {sound.ending for word in taken if (sound := _sound(word))}
        words = [word for word in part.writable() if word.isalpha() and word.islower()]
        self.onsets: dict[Phones, set[str]] = defaultdict(set)  # of common words, by their ending
        for sound in filter(None, map(_sound, words[:COMMON])):
            self.onsets[sound.ending].add(sound.onset)
        self.spare = SPARE * min(len(words), COMMON) // COMMON
        sought = {rhyming_part(p) for word in settled for p in pronunciations(word.spelling)}
        rhymes = (w for w in words if (s := _sound(w)) and (s.ending in sought or not sought))
        self.offered = (
            _best(list(filter(self._suits, rhymes)), part, whole.bundle) if settled else []
        )

    def brief(self) -> Brief:
        if not self.offered:
            return Brief()
        return Brief.requiring(f"End with one of: {', '.join(self.offered)}.", self.offered)

    def wanted_words(self) -> Iterable[str]:
        return self.offered

    def holds(self, text: str) -> bool:
        return (word := last_word(text)) is not None and self._suits(word.spelling)

    def estimates(self, text: str) -> bool:
        return False

    def guides(self) -> Iterator[Automaton]:
        def kind(word: str) -> bool | None:
            """Whether it may end the line, or None for a mark."""
            if not (word[0].isalnum() or word in CLITICS):
                return None
            is_offered = not self.settled or word in self.offered or word in self.given
            return is_offered and word not in CLITICS and self._suits(word)

        yield Worded(False, lambda ends, may: ends if may is None else may, bool, kind, self.holds)

    def _suits(self, word: str) -> bool:
        if not all(rhyme(said(word), other) for other in self.settled):
            return False
        if word in self.given or not (self.settled or self.partners):
            return True
        if word in self.taken or not (sound := _sound(word)):
            return False
        if self.settled:  # "delight" after "light" is an echo, and no rhyme
            return all(sound != _sound(other.spelling) for other in self.settled)
        others = self.onsets.get(sound.ending, set()) - {sound.onset}
        is_free = sound.ending not in self.used and not _is_ambiguous(word)
        return is_free and len(others) >= self.partners + self.spare


@lru_cache(maxsize=1 << 16)
def _sound(word: str) -> Sound | None:
    """Of its usual pronunciation, if that has its main stress in the rhyme."""
    if not (phones := next(iter(pronunciations(word)), ())):
        return None
    at = len(phones) - len(ending := rhyming_part(phones))
    is_strong = phones[at].endswith("1") and word not in DANGLING
    return Sound("".join(phones[:at][-1:]), ending) if is_strong and len(word) > 1 else None


def _is_ambiguous(word: str) -> bool:
    """Whether it has several ways to rhyme, as "read" has."""
    return len({*map(rhyming_part, pronunciations(word))}) > 1


def _best(words: Sequence[str], part: Part, bundle: Bundle) -> list[str]:
    """Those most like a word of the prompt, of the request or of the text so far."""
    words = [word for word in words if not _is_ambiguous(word)] or words
    vocabulary, denoiser = bundle.vocabulary, bundle.denoiser
    prompts = [control.brief().prompt for control in part.request]
    context = tokenize(" ".join([*prompts, *bundle.wanted_words, part.before]))
    known = [i for word in context if word.isalpha() for i in vocabulary.spellings(word)[:1]]
    merits = FREQUENCY * denoiser.log_unigram.clamp(max=TOO_COMMON)
    if subject := [i for i in known if denoiser.log_unigram[i] < TOO_COMMON]:
        merits = merits + denoiser.likeness(subject).amax(0)
    order = merits[vocabulary.encode(words)].argsort(descending=True, stable=True)
    return [words[i] for i in order[:CHOICES].tolist()]
