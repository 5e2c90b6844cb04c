"""Scoring texts that the user brings."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ctrlgen.automata.alphabet import Alphabet
from ctrlgen.bundle import Bundle
from ctrlgen.control import Control, Verdict, attributed
from ctrlgen.errors import InputError, quoted
from ctrlgen.models.state import State
from ctrlgen.sampling.bound import Bound, bind
from ctrlgen.sampling.sample import Score
from ctrlgen.sampling.score import fluency
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, PAD, START


@torch.no_grad()
def appraise(
    texts: Iterable[str], control: Control, bundle: Bundle, writer: str | None
) -> Iterator[Score]:
    """One text at a time, each with its own words read as a request's are."""
    if not bundle.denoiser.per_slot_noise:
        raise InputError("a model of the paper recipe cannot hide one word, so it cannot score.")
    view, controls = bind(control.parts, bundle, writer)
    for text in texts:
        if not (tokens := tokenize(text)):
            raise InputError("a text is empty, and has no fluency. Leave it out.")
        verdicts = [judged(bound, text, view) for bound in controls]
        terms = _fluency(tokens, _reading(text, view))
        yield Score(text, float(np.mean(terms)), verdicts, tokens, terms[:-1])


@torch.no_grad()
def judged(bound: Bound, text: str, view: Bundle) -> Verdict:
    """A control's verdict on any text. `view` is the bundle that it was bound to."""
    fault = bound.review([text])[0].fault
    return bound.verdict(text, lambda: _worst_term(bound, text, _reading(text, view)), fault)


def _reading(text: str, view: Bundle) -> Bundle:
    words = [*sorted(view.named_words), *tokenize(text)]
    return (view.base or view).for_request(words, view.wanted_words)


def _fluency(tokens: Sequence[str], bundle: Bundle) -> list[float]:
    """For each token, and the end. A long text is read in parts, cut after a sentence if it can."""
    room = bundle.max_length
    terms: list[float] = []
    while True:
        ends = [i for i, token in enumerate(tokens[:room], 1) if token in (".", "!", "?")]
        cut = len(tokens) if len(tokens) <= room else max(ends, default=room)
        ids = _canvas(bundle.vocabulary.encode(tokens[:cut]), bundle)
        terms += fluency([bundle], ids, ids >= 0)[0, 1:].tolist()
        if not (tokens := tokens[cut:]):
            return terms
        terms.pop()


def _worst_term(bound: Bound, text: str, bundle: Bundle) -> float:
    terms = [bound.score([text])] if bound.writes("score") else []
    if bound.writes("log_prob"):
        with attributed(control := copy.copy(bound.control)):
            control.setup(bundle)  # again, since this text's words have joined the vocabulary
            bound = replace(bound, control=control, layout=control.layout())
        words = bundle.vocabulary.encode(tokenize(text))
        if any(bound.layout.phrases.values()):
            alphabet = Alphabet.of(bundle.vocabulary, (), bound.layout.phrases).with_texts([text])
            words = alphabet.read(alphabet.spell(text))
        if (length := max(len(words), bound.layout.shortest)) > bundle.max_length:
            raise InputError(
                f"{control.name} reads at most {bundle.max_length} tokens, and {quoted(text)} "
                f"needs {length}. Score it a sentence at a time."
            )
        ids = _canvas(words, bundle, padding=length - len(words))
        terms.append(bound.log_prob(State.clean(bundle.denoiser, ids, ids >= 0)))
    return min((float(found.min()) for found in terms), default=0)


def _canvas(words: Sequence[int], bundle: Bundle, padding: int = 0) -> Tensor:
    return torch.tensor([[START, *words, END, *[PAD] * padding]], device=bundle.device)
