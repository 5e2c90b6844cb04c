"""Controls that are set up on a model, and held to the contract whenever they are called."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor

from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton
from ctrlgen.control import Control, Review, Verdict, attributed, automata_of, writes
from ctrlgen.errors import ControlError
from ctrlgen.models.state import State
from ctrlgen.text.layout import Layout, given_texts
from ctrlgen.text.tokens import Tokens, tokenize
from ctrlgen.writers import pretrained
from ctrlgen.writers.brief import Brief

METHODS = ("log_prob", "constraint", "score", "check", "propose", "brief", "review")
JUDGING = ("log_prob", "constraint", "score", "check", "review")  # the rest give no verdict
LEAST_SCORE = -1e3  # stands for log 0, so that such texts can still be compared


@dataclass(frozen=True, eq=False)
class Bound:
    control: Control
    layout: Layout
    automata: Sequence[Automaton]
    brief: Brief

    def writes(self, method: str) -> bool:
        return writes(self.control, method)

    @property
    def score_weight(self) -> float:
        return self.control.weight * self.control.say

    def log_prob(self, state: State) -> Tensor:
        """Zero beyond each canvas."""
        with attributed(self.control):
            terms = self.control.log_prob(state)
        batch, slots = state.mask.shape
        if not isinstance(terms, Tensor) or terms.shape not in ((batch,), (batch, slots)):
            found = tuple(terms.shape) if isinstance(terms, Tensor) else type(terms).__name__
            raise self.fault(
                "log_prob must return a tensor of shape (batch,) or (batch, slots), "
                f"here ({batch},) or ({batch}, {slots}), not {found}"
            )
        terms = terms.masked_fill(~state.mask, 0) if terms.ndim == 2 else terms
        if not terms.isfinite().all():
            raise self.fault("log_prob returned NaN or an infinity. Clamp what it takes the log of")
        return terms

    def hints(self, slots: int, words: int) -> Tensor:
        with attributed(self.control):
            hints = self.control.hints(slots)
        hints = torch.zeros(slots, words) if hints is None else hints
        shapes = (slots, words), (words,)
        if not (isinstance(hints, Tensor) and hints.shape in shapes and hints.isfinite().all()):
            raise self.fault(
                "hints must be a finite tensor of shape (slots, vocabulary), "
                f"here ({slots}, {words}), or (vocabulary,)"
            )
        return hints

    def score(self, texts: Sequence[str]) -> Tensor:
        with attributed(self.control):
            scores = torch.tensor([float(score) for score in self.control.score(texts)])
        if len(scores) != len(texts) or not scores.clamp_(min=LEAST_SCORE).isfinite().all():
            raise self.fault("score must give a log-probability for each text, and no NaN")
        return scores

    def propose(self, count: int, seed: int) -> list[str]:
        """At most `count` texts, none of them blank."""
        with attributed(self.control):
            found = self.control.propose(count, seed)
            texts = [] if isinstance(found, str) else list(islice(found, count))
        if isinstance(found, str) or not all(isinstance(text, str) for text in texts):
            raise self.fault("propose must give a list of strings")
        return [text.strip() for text in texts if text.strip()]

    def review(self, texts: Sequence[str]) -> list[Review]:
        with attributed(self.control):
            reviews = list(self.control.review(texts))
        if len(reviews) != len(texts) or not all(isinstance(found, Review) for found in reviews):
            raise self.fault("review must give a Review for each text")
        return reviews

    def verdict(self, text: str, worst_term: Callable[[], float], fault: str = "") -> Verdict:
        """Whether `text` meets the control.

        The verdict is exact where a check or an automaton can decide it from the printed text.
        Otherwise it is an estimate: there must be no `fault`, and the control's lowest
        log-probability, `worst_term()`, must reach its threshold.
        """
        control = self.control
        with attributed(control):
            if self.writes("verdict"):
                return control.verdict(text)
            checked = control.check(Tokens(text)) if self.writes("check") else None
            passes = (checked is None or checked) and all(a.accepts(text) for a in self.automata)
        if passes and fault:
            return Verdict(control.spec, False, exact=False)
        estimated = control.partial or self.writes("review")
        if not passes or not (estimated or (checked is None and not self.automata)):
            return Verdict(control.spec, bool(passes), exact=True, measured=control.measure(text))
        if control.threshold is None or not any(map(self.writes, JUDGING)):
            return Verdict(control.spec, None, exact=False)
        return Verdict(control.spec, worst_term() >= control.threshold, exact=False)

    def fault(self, what: str) -> ControlError:
        return ControlError(f"the {self.control.name} control's {what}.")


def bind(
    request: Sequence[Control], bundle: Bundle, writer: str | None = None
) -> tuple[Bundle, list[Bound]]:
    """The model with the request's own words and writer, and its controls, set up on that.

    `writer` is one that the user named, or NONE.
    """
    controls = [_within(request, i, bundle) for i in range(len(request))]
    new = list[str]()
    for control in controls:
        if not any(writes(control, method) for method in METHODS):
            raise ControlError(
                f"the {control.name} control must write one of {', '.join(METHODS)}."
            )
        with attributed(control):
            new += control.new_words()
    view, briefs = bundle.for_request(new), list(map(brief_of, controls))
    view.writer = _writer(writer, bundle, Brief.joined(briefs))
    layouts = dict[Control, Layout]()
    for control in map(copy.copy, controls):
        with attributed(control):
            control.setup(view)
            layout = layouts[control] = control.layout()
            wanted = set(control.wanted_words())
        given = [*given_texts(layout.template), *layout.phrases]
        view.wanted_words |= wanted.difference(*map(tokenize, given)).union(given)
    pairs = zip(layouts, briefs, strict=True)
    return view, [Bound(c, layouts[c], automata_of(c), brief) for c, brief in pairs]


def _within(request: Sequence[Control], index: int, bundle: Bundle) -> Control:
    with attributed(request[index]):
        return request[index].within([*request[:index], *request[index + 1 :]], bundle)


def brief_of(control: Control) -> Brief:
    with attributed(control):
        brief = control.brief()
    if not isinstance(brief, Brief):
        raise ControlError(f"the {control.name} control's brief must return a Brief.")
    return brief


def _writer(named: str | None, bundle: Bundle, brief: Brief) -> str | None:
    """By default, a request has a writer if it needs one, and its model is a download."""
    if named is None:
        return pretrained.WRITER if brief.needs_writer and bundle.denoiser.needs_download else None
    return None if named == pretrained.NONE else named
