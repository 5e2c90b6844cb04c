"""Planning a passage: whether a request is one, and an ordinary plan for each of its parts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ctrlgen.bundle import Bundle
from ctrlgen.control import Composition, Control, attributed
from ctrlgen.errors import ControlError, InputError, quoted
from ctrlgen.passages.carried import Resumed, share_of
from ctrlgen.passages.sizing import Sizing
from ctrlgen.passages.units import NewLine, NewPart, NewSentence, Unrepeated
from ctrlgen.sampling.bound import Bound, bind, brief_of
from ctrlgen.sampling.plan import Plan, make_plan
from ctrlgen.text.outline import Outline, Part, Stretch, printed
from ctrlgen.text.vocabulary import SPECIALS
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.pretrained import NONE

# A prompted text that needs more than this share of a canvas is written a sentence at a time.
# Asked for it all at once, a writer adds filler to reach the length.
ROOMY = 0.6
REHEARSALS = 3  # before a request is refused


@dataclass(frozen=True)
class Whole:
    """The request, set up on the model."""

    bundle: Bundle
    controls: Sequence[Bound]
    sizing: Sizing
    planner: Callable[[Control], Plan]

    def part(self, stretches: Sequence[Stretch], earlier: Sequence[str]) -> Part:
        request, unit = [bound.control for bound in self.controls], self.sizing.unit
        return Part(unit, stretches, tuple(earlier), request, lambda: self._writable)

    @cached_property
    def _writable(self) -> Sequence[str]:
        opening = self.part([Stretch("", 1), Stretch(" ", 1)], [])
        carried = (Resumed(b, opening) for b in self.controls if not b.writes("share"))
        plan = self.planner(Composition(carried))
        words, banned = plan.bundle.vocabulary.words, plan.language.lattice.banned[len(SPECIALS) :]
        return [
            w
            for w, ban in zip(words, banned, strict=False)
            if not ban and w in self.bundle.vocabulary
        ]

    def plan(self, part: Part) -> tuple[Plan, list[Bound | None]]:
        """The part's plan, and for each of its controls, the request's control that it comes from.

        That is None for the controls that are added here.
        """
        shares: list[tuple[Control, Bound | None]] = []
        for bound in self.controls:
            with attributed(bound.control):
                share = share_of(bound, part)
            if not isinstance(share, Control):
                raise bound.fault("share must return a Control")
            shares += [(control, bound) for control in share.parts]
        if not part.stretch.is_rewritten:
            new = NewPart if part.stretch.kept else NewLine if part.unit == "line" else NewSentence
            shares.append((new(part, self.bundle), None))
            shares += [(Unrepeated(part), None)] * bool(self.bundle.writer)
        plan = self.planner(Composition(control for control, _ in shares))
        return plan, [origin for _, origin in shares]


@dataclass(frozen=True, eq=False)
class Passage(Plan):
    """A request that is written in parts. The fields that it inherits are those of one part."""

    whole: Whole

    @property
    def control(self) -> Control:
        return Composition(bound.control for bound in self.whole.controls)


def plan_request(
    request: Control, bundle: Bundle, preset: str, overrides: Mapping[str, Any], writer: str | None
) -> Plan:
    """A `Passage` if the request speaks of parts, or needs more than one canvas."""
    planner = partial(make_plan, bundle=bundle, preset=preset, overrides=overrides, writer=writer)
    outlines = {control: _outline(control) for control in request.parts}
    words = max((outline.words.least for outline in outlines.values()), default=0)
    is_long = words > bundle.max_length
    asked = Brief.joined([*map(brief_of, outlines)])
    is_cramped = words > ROOMY * bundle.max_length and asked.prompt
    # A writer is asked for a missing sentence alone, and need not copy the text around it.
    may_lack_one = asked.template and (asked.prompt or writer not in (None, NONE))
    has_parts = any(outline.unit or outline.part_words for outline in outlines.values())
    if not (is_long or is_cramped or may_lack_one or has_parts):
        return planner(request)
    sizing = Sizing.of(outlines, bundle)
    view, controls = bind(request.parts, bundle, writer)
    unshared = [b for b in controls if _takes_one_canvas(b) and not b.writes("share")]
    if sizing.unit == "sentence" and not is_long and (unshared or not sizing.has_free_stretch):
        return planner(request)
    for bound in unshared:
        raise InputError(
            f"{bound.control.name} reads one line of at most {bundle.max_length} tokens. "
            f"Ask it of each {sizing.unit}, or of one, as in each:{bound.control.name}=…"
        )
    whole = Whole(view, controls, sizing, partial(planner, writer=view.writer or NONE))
    first = _rehearsed(whole)
    inherited = {field.name: getattr(first, field.name) for field in fields(Plan)}
    start = next((bound.layout.start for bound in controls if bound.layout.start), None)
    return replace(Passage(**inherited, whole=whole), start=start)


def _outline(control: Control) -> Outline:
    with attributed(control):
        outline = control.outline()
    if not isinstance(outline, Outline):
        raise ControlError(f"the {control.name} control's outline must return an Outline.")
    return outline


def _takes_one_canvas(bound: Bound) -> bool:
    """Whether it gives a whole text, or steers particular slots of one."""
    steers_slots = bound.writes("log_prob") and bound.writes("layout") and not bound.automata
    gives_text = bound.layout.template or bound.layout.start or bound.writes("propose")
    return bool(steers_slots or gives_text or bound.control.partial or bound.writes("review"))


def _rehearsed(whole: Whole) -> Plan:
    """Plan every part, with any accepted text in the place of each, and give the first plan."""
    errors = []
    for seed in range(REHEARSALS):
        stretches = whole.sizing.stretches(np.random.default_rng(seed))
        texts, plans = list[str](), list[Plan]()
        try:
            for stretch in stretches:
                if stretch.is_fixed:
                    texts.append(stretch.source)
                    continue
                plan, _ = whole.plan(whole.part(stretches, texts))
                plans = plans or [plan]
                texts.append(plan.print(plan.language.witness or ()))
        except InputError as error:
            place = f"{whole.sizing.unit} {len(texts) + 1} of {len(stretches)}"
            errors.append(InputError(f"in {place}, {error}"))
            continue
        if any(stretch.is_fixed for stretch in stretches):
            _refuse_what_own_text_breaks(whole, printed(stretches, texts))
        return plans[0]
    raise errors[0]


def _refuse_what_own_text_breaks(whole: Whole, rehearsed: str) -> None:
    """The planned parts meet their shares, so a fault lies with those that are fixed."""
    for bound in whole.controls:
        verdict = bound.verdict(rehearsed, lambda: 0) if bound.automata else None
        if verdict and verdict.exact and not verdict.satisfied:
            raise InputError(f"your own text breaks {quoted(verdict.spec)}. Change or drop one.")
