"""The texts that all of a request's automata accept, or else the controls that leave none."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, NoReturn

import numpy as np

from ctrlgen.automata.lattice import Lattice
from ctrlgen.automata.tabulate import TooLarge, any_text, intersect, tabulate
from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton, Avoids, Printed
from ctrlgen.control import Control, blame
from ctrlgen.errors import InputError, quoted

# To count characters, each of these would multiply the states. They are written if asked for.
COSTLY_MARKS = frozenset([*"\"'()[]{}/#", "..", "...", "na", "ta"])
STOP_SHARE = 0.98  # about this share of texts end in a full stop


class Rule(NamedTuple):
    control: Control
    automaton: Automaton


class Language(NamedTuple):
    lattice: Lattice
    chances: np.ndarray  # for each length, that random words are accepted


def language(rules: Sequence[Rule], bundle: Bundle, room: int) -> Language:
    """For texts of up to `room` tokens."""
    bans = [rule for rule in rules if isinstance(rule.automaton, Avoids)]
    rules = [rule for rule in rules if not isinstance(rule.automaton, Avoids)]
    if bans:
        phrases = (p for _, a in bans if isinstance(a, Avoids) for p in a.phrases)
        rules.append(Rule(bans[0].control, Avoids(phrases)))
    printed = any(isinstance(rule.automaton, Printed) for rule in rules)
    left_out = COSTLY_MARKS - bundle.named_words if printed else set()
    words = [None if word in left_out else word for word in bundle.vocabulary.words]

    usual = bundle.denoiser.log_unigram.cpu().double().exp().numpy()
    last = usual * (1 - STOP_SHARE)
    last[bundle.vocabulary.spellings(".")] += STOP_SHARE
    lattices, possible = [any_text(words)], np.ones(room + 1, bool)
    for control, automaton in rules:
        with blame(control, but=TooLarge):
            lattice = tabulate(automaton, words, room)
        if len(lattice.moves) == 2 and np.array_equal(lattice.banned, lattices[0].banned):
            # It only counts tokens, which the choice of a canvas settles for nothing.
            possible &= lattice.length_chances(usual, last, room) > 0
        else:
            lattices.append(lattice)
    lattice = reduce(intersect, sorted(lattices, key=lambda lattice: len(lattice.final)))
    return Language(lattice, possible * lattice.length_chances(usual, last, room))


def refuse(rules: Sequence[Rule], bundle: Bundle, room: int, limit: str) -> NoReturn:
    """Name a few controls that no text meets together, and of which none can be spared."""
    guilty = list({id(rule.control): rule.control for rule in rules}.values())
    size = len(guilty)
    while size := size // 2:
        for first in reversed(range(0, len(guilty), size)):
            rest = {id(control): control for control in guilty[:first] + guilty[first + size :]}
            kept = [rule for rule in rules if id(rule.control) in rest]
            if not language(kept, bundle, room).chances.any():
                guilty = list(rest.values())
    first_named, *others = (quoted(control.spec) for control in guilty)
    if others:
        raise InputError(
            f"{first_named} contradicts {' with '.join(others)}: no text meets them together "
            f"({limit}). Change or drop one."
        )
    raise InputError(f"{first_named} cannot be met with this model's words: {limit}. Ask for less.")
