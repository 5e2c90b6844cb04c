"""The texts that a request's automata all accept: their lengths, examples, and draws of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, NoReturn

import numpy as np

from ctrlgen.automata.alphabet import Alphabet
from ctrlgen.automata.lattice import NEVER, Beam, Choices, Lattice
from ctrlgen.automata.product import grouped
from ctrlgen.automata.tabulate import tabulate
from ctrlgen.automata.typography import TYPOGRAPHY, OverPieces
from ctrlgen.constraints import Automaton, Avoids, every_token
from ctrlgen.control import Control, attributed
from ctrlgen.errors import InputError, quoted
from ctrlgen.models.state import OPEN
from ctrlgen.text.vocabulary import SPECIALS, Vocabulary

STOP_SHARE = 0.98  # about this share of texts end in a full stop
TYPED = 20.0  # nats against a typed piece, so that it is drawn only where a constraint needs it
UNLIKELY = 30.0  # nats. A typed piece's logit is clipped to at most this far below the best word's
COLDEST = 0.07  # below this temperature, the weights of rare words would underflow
BEAM = Beam(32)  # in one draw
WIDE_BEAM, THRIFTY_BEAM, WIDEST_BEAM = Beam(256), Beam(1024, 100), Beam(4096)  # before a refusal
BREVITY = 2.0  # nats against each word when any length will do, or a beam would fill with marks
LENGTHS = 24  # this many of the shortest lengths are searched one by one before a refusal
TRIES = 6  # to find a text that is still accepted once it is printed
# For `is_plainly_met`: the least vocabulary that it is used on, and how many common words it tries.
LARGE_VOCABULARY, COMMONEST = 3000, 100
# With this many states it gives up: the full tables may be too large, which only building shows.
MANY_STATES = 2000


class Rule(NamedTuple):
    control: Control
    automaton: Automaton


@dataclass(frozen=True, eq=False)
class Language:
    rules: Sequence[Rule]
    alphabet: Alphabet
    room: int  # the most slots that a text may fill
    log_unigram: np.ndarray
    _examples: dict[int, list[int] | None] = field(default_factory=dict, init=False)

    @property
    def lattice(self) -> Lattice:
        return _tabulated(self)[0]

    @property
    def usual(self) -> Choices:
        """Words by their frequency in the corpus. The second row is for a text's last slot."""
        return _tabulated(self)[1]

    @cached_property
    def ruled_out(self) -> np.ndarray:
        """For each symbol, whether it is banned and no typed piece needs its probability."""
        banned = self.lattice.banned.copy()
        banned[self.alphabet.read_as[: self.alphabet.drawable]] = False
        return banned

    def accepts(self, text: str) -> bool:
        """The definitive check: the automata read the printed text, and no table is used."""
        return all(rule.automaton.accepts(text) for rule in self.rules)

    def draw(
        self, text: Sequence[int], logits: np.ndarray, temperature: float, rng: np.random.Generator
    ) -> list[int] | None:
        """Fill the OPEN slots, each of which has a row of the denoiser's `logits`."""
        rows = (np.cumsum(np.array(text) == OPEN) - 1).tolist()
        choices = self.lattice.choices(self.weights(logits, temperature)).rows(rows)
        return self.lattice.fill(text, choices, rng, BEAM)

    def weights(self, logits: np.ndarray, temperature: float = 1) -> np.ndarray:
        """From logits of words to log-weights of all the symbols that may be drawn."""
        typed = logits[:, self.alphabet.read_as[: self.alphabet.drawable]]
        typed = typed.clip(min=logits.max(1, keepdims=True) - UNLIKELY)
        temperature = max(temperature, COLDEST)
        return np.hstack([logits / temperature, typed / temperature - TYPED])

    @cached_property
    def length_chances(self) -> np.ndarray:
        """For each length, the relative chance that so many random words are accepted.

        The words follow the corpus's frequencies, and the automata are treated as independent.
        """
        masses = self.usual.masses[[0] * (self.room - 1) + [1]]
        messages = self.lattice.messages([OPEN] * self.room, masses)
        each = messages[::-1, self.lattice.start]
        total, possible = each.sum(1), (each > NEVER / 2).all(1)
        return possible * np.exp((total - total.max()).clip(min=-200))

    def example(self, length: int) -> list[int] | None:
        """Some accepted text that fills so many slots, however senseless."""
        if length not in self._examples:
            choices = self.usual.rows([0] * (length - 1) + [1])
            self._examples[length] = self._found(choices, BEAM)
        return self._examples[length]

    @cached_property
    def witness(self) -> list[int] | None:
        """Some accepted text of any length, or None if a bounded search finds none."""
        # Where phrases fill nearly all the room, a search of one length is the surer.
        lengths = self.length_chances.nonzero()[0][:LENGTHS].tolist()
        fixed = (self._found(self.usual.rows([0] * n), WIDE_BEAM) for n in lengths)
        return (
            self._search(WIDE_BEAM)
            or self._search(THRIFTY_BEAM)
            or next(filter(None, fixed), None)
            or self._search(WIDEST_BEAM)
        )

    def is_plainly_met(self, words: Iterable[str]) -> bool:
        """Whether a text is quickly found among these `words` and the commonest few.

        Most requests pass, and can so be checked without tables over the whole vocabulary.
        """
        vocabulary = self.alphabet.vocabulary
        if len(vocabulary) < LARGE_VOCABULARY or self.alphabet.stand_ins:
            return False
        own = [vocabulary[i] for word in sorted(words) for i in vocabulary.spellings(word)]
        few = _commonest(vocabulary.base).extended(own)
        log_unigram = self.log_unigram[vocabulary.encode([*SPECIALS, *few.words])]
        small = Language(self.rules, replace(self.alphabet, vocabulary=few), self.room, log_unigram)
        return len(small.lattice.final) < MANY_STATES and bool(small._short_example())

    def _short_example(self) -> list[int] | None:
        possible = self.length_chances.nonzero()[0]
        return self.example(possible[len(possible) // 3]) if len(possible) else None

    def _search(self, beam: Beam) -> list[int] | None:
        possible = self.length_chances.nonzero()[0]
        if not len(possible):
            return None
        choices = self.usual.rows([0] * possible[-1])
        choices.masses[:] -= BREVITY
        choices.masses[:, self.lattice.classes[self.lattice.skip]] = 0
        return self._short_example() or self._found(choices, beam)

    def _found(self, choices: Choices, beam: Beam) -> list[int] | None:
        rng = np.random.default_rng(0)
        for _ in range(TRIES):  # a neighbour can change how a word is split, which tables miss
            cells = self.lattice.fill([OPEN] * len(choices.masses), choices, rng, beam)
            text = [symbol for symbol in cells or () if symbol != self.lattice.skip]
            if not text or self.accepts(self.alphabet.print(text)):
                return text or None
        return None

    def _of(self, controls: Sequence[Control]) -> "Language":
        return replace(self, rules=[rule for rule in self.rules if rule.control in controls])

    def refuse(self, limit: str) -> NoReturn:
        """Raise an error that names a minimal set of controls that no text meets together."""
        guilty = everyone = list(dict.fromkeys(rule.control for rule in self.rules))
        size = len(guilty)
        while size := size // 2:
            for first in reversed(range(0, len(guilty), size)):
                rest = guilty[:first] + guilty[first + size :]
                if not self._of(rest)._search(WIDE_BEAM):
                    guilty = rest
        if guilty != everyone and self._of(guilty).witness:  # the narrower search had missed it
            guilty = everyone
        named, *others = (quoted(control.spec) for control in guilty)
        if others:
            raise InputError(
                f"{named} contradicts {' with '.join(others)}: no text meets them together "
                f"({limit}). Change or drop one."
            )
        raise InputError(f"{named} cannot be met with this model's words: {limit}. Ask for less.")


@lru_cache(maxsize=4)
def _commonest(vocabulary: Vocabulary) -> Vocabulary:
    return Vocabulary(vocabulary.words[:COMMONEST])


@lru_cache(maxsize=128)  # tables can be large, and a job may hold thousands of requests
def _tabulated(language: Language) -> tuple[Lattice, Choices]:
    alphabet, room = language.alphabet, language.room
    pieces = alphabet.runs()
    slots = OverPieces(0, lambda count, _: count + 1 if count < room else None, bool, bool)
    spacing = TYPOGRAPHY if alphabet.by_pieces else every_token(bool)
    tables = [tabulate(slots, pieces, room + 1)]
    for control, automaton in _with_bans_united(language.rules):
        with attributed(control):
            tables.append(tabulate(automaton, pieces, room))
    tables = [tabulate(spacing, pieces, room), *grouped(tables)]
    lattice = Lattice(tables, len(alphabet.vocabulary) + alphabet.drawable)

    usual = np.stack([language.log_unigram, language.log_unigram + np.log(1 - STOP_SHARE)])
    usual[1, alphabet.vocabulary.spellings(".")] = np.log(STOP_SHARE)
    masses, pick = lattice.choices(language.weights(usual))
    masses[:, ~lattice.usable] = -np.inf
    total = np.logaddexp.reduce(masses, 1, keepdims=True).clip(min=NEVER)
    return lattice, Choices(masses - total, pick)


def _with_bans_united(rules: Sequence[Rule]) -> Iterable[Rule]:
    bans = [(control, automaton) for control, automaton in rules if isinstance(automaton, Avoids)]
    yield from (rule for rule in rules if not isinstance(rule.automaton, Avoids))
    if bans:
        yield Rule(bans[0][0], Avoids(phrase for _, ban in bans for phrase in ban.phrases))
