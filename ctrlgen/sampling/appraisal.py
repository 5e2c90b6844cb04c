"""Scoring texts that the user brings."""

import copy
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ctrlgen.bundle import Bundle
from ctrlgen.control import Control, automata_of, blame, writes
from ctrlgen.errors import InputError, quoted
from ctrlgen.models.state import State
from ctrlgen.sampling.calls import checked_log_prob, checked_score, exact_verdict
from ctrlgen.sampling.plan import bind
from ctrlgen.sampling.sample import Score, Verdict
from ctrlgen.sampling.score import fluency
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, PAD, START


@torch.no_grad()
def appraise(texts: Iterable[str], control: Control, bundle: Bundle) -> Iterator[Score]:
    """One text at a time, each with its own words read as a request's are."""
    if not bundle.denoiser.per_slot_noise:
        raise InputError("a model of the paper recipe cannot hide one word, so it cannot score.")
    view, layouts = bind(control.parts, bundle)
    parts = [(part, automata_of(part)) for part, _ in layouts]
    for text in texts:
        if not (tokens := tokenize(text)):
            raise InputError("a text is empty, and has no fluency. Leave it out.")
        own = bundle.for_request([*sorted(view.named_words), *tokens], view.wanted_words)
        verdicts = []
        for part, automata in parts:
            exact = exact_verdict(part, automata, text)
            met = _estimate(part, text, own) if exact is None else exact
            verdicts.append(Verdict(part.spec, met, exact=exact is not None))
        terms = _fluency(tokens, own)
        yield Score(text, float(np.mean(terms)), verdicts, tokens, terms[:-1])


def _fluency(tokens: Sequence[str], bundle: Bundle) -> list[float]:
    """For each token, and the end. A long text is read in parts, cut after a sentence if it can."""
    room = bundle.max_length
    terms: list[float] = []
    while True:
        ends = [i for i, token in enumerate(tokens[:room], 1) if token in (".", "!", "?")]
        cut = len(tokens) if len(tokens) <= room else max(ends, default=room)
        ids = _canvas(tokens[:cut], bundle)
        terms += fluency([bundle], ids, ids >= 0)[0, 1:].tolist()
        if not (tokens := tokens[cut:]):
            return terms
        terms.pop()


def _estimate(control: Control, text: str, bundle: Bundle) -> bool:
    terms = [checked_score(control, [text])] if writes(control, "score") else []
    if writes(control, "log_prob"):
        with blame(control := copy.copy(control)):
            control.setup(bundle)
            layout = control.layout()
        bundle = bundle.with_stand_ins({p: word for p, word in layout.phrases.items() if word})
        if (length := max(len(tokens := tokenize(text)), layout.shortest)) > bundle.max_length:
            raise InputError(
                f"{control.name} reads at most {bundle.max_length} tokens, and {quoted(text)} "
                f"needs {length}. Score it a sentence at a time."
            )
        ids = _canvas(tokens, bundle, padding=length - len(tokens))
        terms.append(checked_log_prob(control, State.clean(bundle.denoiser, ids, ids >= 0)))
    return all(found.min() >= control.threshold for found in terms)


def _canvas(tokens: Sequence[str], bundle: Bundle, padding: int = 0) -> Tensor:
    ids = [START, *bundle.vocabulary.encode(tokens), END, *[PAD] * padding]
    return torch.tensor([ids], device=bundle.device)
