"""Plan: check a request, and settle all that can be settled before any word is drawn."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any, Self, cast

import numpy as np

from ctrlgen.automata.alphabet import Alphabet
from ctrlgen.automata.language import Language, Rule
from ctrlgen.automata.typography import OverPieces
from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton, Avoids, Printed, every_token, fits, token_count
from ctrlgen.control import Composition, Control, attributed, writes
from ctrlgen.errors import InputError, quoted
from ctrlgen.sampling.bound import Bound, bind
from ctrlgen.sampling.settings import Settings, resolve
from ctrlgen.text.layout import Gap, Template, given_texts
from ctrlgen.text.pieces import between_gaps, cut
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, PAD, START
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.load import load_writer
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.writer import Writer

MOST_AUTOMATA = 200  # each phrase, keyword and exact control has one or two
FRAME = 3  # tokens that a sentence needs around those of the controls


@dataclass(frozen=True, eq=False)
class Plan:
    """One request, checked."""

    bundle: Bundle  # with the request's own words
    controls: Sequence[Bound]
    guides: Sequence[Bound]  # the controls whose gradients are followed
    settings: Settings
    language: Language  # the texts that may be drawn
    weigh_lengths: Callable[[], np.ndarray]
    start: str | None  # a text to edit, in place of a blank canvas
    pins_end: bool  # whether a text's length is fixed before it is written
    anchors: frozenset[int]  # symbols that constraints ask for, which are placed first

    @property
    def control(self) -> Control:
        return Composition(bound.control for bound in self.controls)

    @property
    def length_weights(self) -> np.ndarray:
        """The chance of each length. It takes the language's tables, so it waits until needed."""
        return self.weigh_lengths()

    @property
    def has_template(self) -> bool:
        return any(bound.layout.template for bound in self.controls)

    @cached_property
    def brief(self) -> Brief:
        return Brief.joined([bound.brief for bound in self.controls])

    @property
    def writer(self) -> Writer:
        """Loaded on first use, where `bundle.writer` names one."""
        return load_writer(cast(str, self.bundle.writer), self.bundle.device)

    @property
    def writer_weight(self) -> float:
        """Of the writer's log-probability in the score: 0 where there is none to be had."""
        if not (self.bundle.writer and isinstance(self.writer, LocalWriter)):
            return 0
        return math.prod(bound.control.weight for bound in self.controls if bound.brief.job)

    def writing(self, method: str) -> list[Bound]:
        """The controls that have their own version of this method."""
        return [bound for bound in self.controls if bound.writes(method)]

    def with_texts(self, texts: Iterable[str]) -> Self:
        """A copy in which these texts can be spelt, as they are typed, and so edited."""
        alphabet = self.language.alphabet.with_texts(texts)
        if alphabet is self.language.alphabet:
            return self
        return replace(self, language=replace(self.language, alphabet=alphabet), pins_end=True)

    def print(self, text: Sequence[int]) -> str:
        return self.language.alphabet.print(text)

    def canvas(self, words: Sequence[int]) -> list[int]:
        shortest = int(self.length_weights.nonzero()[0][0])
        padding = self.width(max(len(words), shortest)) - len(words) - 2
        return [START, *words, END, *[PAD] * padding]

    def width(self, length: int) -> int:
        """Of the canvas for a text of this length."""
        whole, room = self.settings.canvas or self.settings.full_canvas, self.language.room
        return 2 + (room if whole else min(length, room))


def make_plan(
    request: Control,
    bundle: Bundle,
    preset: str,
    overrides: Mapping[str, Any],
    writer: str | None = None,
) -> Plan:
    bundle, controls = bind(request.parts, bundle, writer)
    _refuse_conflicts([bound.control for bound in controls])
    start = _start(controls, bundle.max_length)
    kinds = {*_kinds(controls), *["writer"] * bool(bundle.writer)}
    settings = resolve(preset, overrides, bundle.denoiser, kinds)

    # A control with both a constraint and a gradient uses one of them, unless it is partial.
    guides = [
        bound
        for bound in controls
        if bound.writes("log_prob")
        and (bound.control.partial or not (settings.constraints and bound.automata))
    ]
    steered = [bound for bound in guides if not bound.control.partial]
    held = [b for b in controls if b.layout.template or (b.automata and b not in steered)]
    language = everything = _language(controls, held, bundle, settings, start)
    if any(bound.automata for bound in steered):  # a contradiction is refused all the same
        everything = _language(controls, controls, bundle, settings, start)
    named = bundle.named_words.union(*map(tokenize, bundle.wanted_words))
    if not (everything.is_plainly_met(named) or everything.witness):
        limit = f"a canvas of {settings.canvas} holds" if settings.canvas else "this model writes"
        everything.refuse(f"{limit} at most {language.room} tokens")

    weights = cache(partial(_length_weights, controls, language, bundle))
    # On a canvas that the user sized, with nothing else said, the model ends where it likes.
    is_free = not settings.pin_end or (settings.canvas and weights()[1:].all())
    pins_end = bool(held or start or not is_free)
    anchors = _anchors([bound for bound in held if not bound.control.partial], language.alphabet)
    return Plan(bundle, controls, guides, settings, language, weights, start, pins_end, anchors)


def _kinds(controls: Sequence[Bound]) -> Iterator[str]:
    """What `settings.NEEDS` calls these controls."""
    for bound in controls:
        steers, is_partial = bound.writes("log_prob"), bound.control.partial
        only_checks = bound.writes("check") and not (
            steers or bound.automata or bound.layout.template
        )
        kinds = {
            "gradient" if is_partial or not bound.automata else "gradient or constraint": steers,
            "partial": is_partial,
            "choose": bound.writes("choose"),
            "gaps": bound.writes("choose") and bound.layout.template,
            "judged": bound.writes("score") or only_checks,
            "start": bound.layout.start,
            "propose": bound.writes("propose"),
        }
        yield from (kind for kind, found in kinds.items() if found)


def _language(
    controls: Sequence[Bound],
    held: Sequence[Bound],
    bundle: Bundle,
    settings: Settings,
    start: str | None,
) -> Language:
    """The texts that fit the layouts of all `controls`, and the constraints of those `held`."""
    rules = [Rule(bound.control, automaton) for bound in held for automaton in bound.automata]
    rules += [Rule(b.control, a) for b in controls for a in _layout_automata(b, settings.gap)]
    if sum(not isinstance(rule.automaton, Avoids) for rule in rules) > MOST_AUTOMATA:
        raise InputError(
            f"a request has room for about {MOST_AUTOMATA // 2} phrases, keywords and other exact "
            "controls. Ask for fewer."
        )
    given = [text for bound in held for text in given_texts(_template(bound, settings.gap))]
    alphabet = Alphabet.of(
        bundle.vocabulary,
        [piece for text in given for piece in between_gaps(text)],
        {phrase: word for bound in held for phrase, word in bound.layout.phrases.items()},
        reads_characters=any(isinstance(rule.automaton, Printed) for rule in rules),
    )
    room = settings.canvas - 1 if settings.canvas else bundle.max_length
    log_unigram = bundle.denoiser.log_unigram.cpu().numpy()
    return Language(rules, alphabet.with_texts([start] if start else []), room, log_unigram)


def _layout_automata(bound: Bound, gap: int | None) -> Iterator[Automaton]:
    layout = bound.layout
    if (layout.shortest, layout.longest) != (1, None):
        yield token_count(layout.shortest, layout.longest)
    if layout.template:
        yield OverPieces(**vars(fits(_template(bound, gap), split=between_gaps)))
    if banned := {word.casefold() for word in layout.banned}:
        yield every_token(lambda token: token.casefold() not in banned)


def _template(bound: Bound, gap: int | None) -> Template:
    """With a `gap`, every gap that may not be empty gets exactly so many tokens."""
    items = list(bound.layout.template or ())
    if items and isinstance(items[0], str):
        items[0] = f" {items[0]}"  # no gap precedes it, so a leading mark must not attach to one
    return tuple(Gap(gap, gap) if gap and isinstance(i, Gap) and i.shortest else i for i in items)


def _length_weights(controls: Sequence[Bound], language: Language, bundle: Bundle) -> np.ndarray:
    """The corpus's own spread of lengths, given the constraints and what the layouts favour."""
    weights = bundle.corpus.length_shares(language.room) * language.length_chances
    possible = weights.nonzero()[0]
    if needed := sum(bound.layout.room for bound in controls):
        weights[possible] /= 1 + np.exp((needed + FRAME - possible).clip(max=100))
    for bound in controls:
        if bound.layout.favour:
            with attributed(bound.control):
                favours = np.fromiter(map(bound.layout.favour, possible.tolist()), float)
            weights[possible] *= favours.clip(min=1e-9 * favours.max() or 1)
    return weights / weights.sum()


def _anchors(controls: Sequence[Bound], alphabet: Alphabet) -> frozenset[int]:
    words = [word for bound in controls for word in bound.control.wanted_words()]
    ids = [i for word in words for i in alphabet.vocabulary.spellings(word)]
    if any(bound.layout.template or bound.layout.phrases for bound in controls):
        ids += alphabet.symbols(alphabet.typed[: alphabet.drawable])
    return frozenset(ids)


def _start(controls: Sequence[Bound], room: int) -> str | None:
    starts = [(b.control.spec, b.layout.start.strip()) for b in controls if b.layout.start]
    if len(starts) > 1:
        names = " and ".join(quoted(spec) for spec, _ in starts)
        raise InputError(f"{names} each give a text to start from. Drop one.")
    for spec, text in starts:
        if (length := len(cut(text))) > room:
            raise InputError(
                f"{quoted(spec)} has {length} tokens, and this model reads at most {room}. "
                "Give it a sentence at a time."
            )
        return text
    return None


def _refuse_conflicts(controls: Sequence[Control]) -> None:
    for one in (control for control in controls if writes(control, "conflict")):
        with attributed(one):
            reasons = [(other, one.conflict(other)) for other in controls if other is not one]
        for other, reason in reasons:
            if reason:
                raise InputError(
                    f"{quoted(one.spec)} contradicts {quoted(other.spec)}: {reason}. "
                    "Change or drop one."
                )
