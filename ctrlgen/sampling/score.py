"""Score: how good a finished text is, according to the denoiser and the controls.

    score = Σ_i fluency_i + Σ_controls weight · say · log p(control | text)
            + weight · (log p_writer(text | brief) + bonus · words), where there is a local writer
            − the cost of harm

`weight` is the user's, and `say` is the control's own weight against fluency. Scores are compared
per token, since a sum favours short text. With a text to rewrite or a local writer, sums are
compared, since leaving things out is then penalised. A text with a fault or a failed check ranks
below any that passes. The models that judge the evaluation take no part.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, cast

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.bundle import Bundle
from ctrlgen.control import Review, Verdict
from ctrlgen.devices import sampling_precision
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.models.state import State
from ctrlgen.sampling.batch import Batch, Candidate, in_batches
from ctrlgen.sampling.bound import Bound
from ctrlgen.sampling.harm import harm_costs
from ctrlgen.sampling.plan import Plan
from ctrlgen.text.vocabulary import SPECIALS, START
from ctrlgen.writers.local import LocalWriter

PASSES = 4  # each hides every fourth slot
GRAMMAR = 2  # how steeply a word's weight rises with its frequency
REPEAT = 4.0  # nats
RARE = 0.001  # of the corpus


class Scored(NamedTuple):
    candidate: Candidate
    text: str
    terms: list[float]  # the score, slot by slot
    verdicts: dict[Bound, Verdict]
    meets_constraints: bool
    reviews: dict[Bound, Review]
    harm: float  # its cost, which is among the terms
    is_copy: bool  # of a training sentence

    @property
    def fault(self) -> str:
        """Why it must not be printed, or ""."""
        return next((review.fault for review in self.reviews.values() if review.fault), "")

    @property
    def failures(self) -> int:
        """Of exact checks."""
        return sum(verdict.exact and not verdict.satisfied for verdict in self.verdicts.values())

    @property
    def satisfied(self) -> bool:
        return self.meets_constraints and not self.missed(self.verdicts)

    @property
    def rank(self) -> tuple[bool, bool, int, float]:
        """Higher is better."""
        plan = self.candidate.plan
        tokens = 1 if plan.start or plan.writer_weight else len(self.candidate.text) + 1
        return self.meets_constraints, not self.fault, -self.failures, sum(self.terms) / tokens

    @property
    def good_enough(self) -> bool:
        flaws = self.fault, self.failures, self.harm, self.is_copy
        passes = self.meets_constraints and not any(flaws)
        return passes and -sum(self.terms) < self.candidate.plan.settings.tolerance

    def missed(self, controls: Iterable[Bound]) -> list[Bound]:
        return [bound for bound in controls if self.verdicts[bound].satisfied is False]


def best_first(texts: Iterable[Scored]) -> list[Scored]:
    """Those that may be picked.

    Copies are left out if a new text is good enough, and so is all that looks more harmful than
    the best.
    """
    ranked = sorted(texts, key=lambda scored: scored.rank, reverse=True)
    if any(scored.good_enough for scored in ranked):
        ranked = [scored for scored in ranked if not scored.is_copy]
    return [scored for scored in ranked if scored.harm <= ranked[0].harm]


def score(candidates: Sequence[Candidate]) -> list[Scored]:
    """A text that a sample has several times over is scored once."""
    names = [(c.plan, c.key.sample, *c.text) for c in candidates]
    alike = dict(zip(names, candidates, strict=True))
    samples = groupby(alike.values(), lambda candidate: candidate.key.sample)
    distinct = [candidate for _, own in samples for candidate in _read_by_writer([*own])]
    found = dict(zip(alike, in_batches(_score, distinct), strict=True))
    return [found[name]._replace(candidate=c) for name, c in zip(names, candidates, strict=True)]


def writer_score(plan: Plan, text: str, log_prob: float) -> float:
    bonus = plan.brief.instructions.word_bonus * len(text.split())
    return plan.writer_weight * (log_prob + bonus)


def _read_by_writer(candidates: list[Candidate]) -> list[Candidate]:
    """With their log-probabilities, from a pass that no other sample shares or affects."""
    if not (plan := candidates[0].plan).writer_weight:
        return candidates
    texts = [candidate.printed for candidate in candidates if candidate.log_prob is None]
    found = iter(cast(LocalWriter, plan.writer).log_probs(plan.brief, texts))
    return [c._replace(log_prob=next(found)) if c.log_prob is None else c for c in candidates]


def _score(batch: Batch) -> list[Scored]:
    denoiser, settings, mask = batch.denoiser, batch.settings, batch.mask
    total = torch.zeros(mask.shape, device=mask.device)
    if denoiser.per_slot_noise and (settings.best_of > 1 or settings.repair):
        batch.count("denoiser")
        bundles = [plan.bundle for plan in batch.plans]
        total += fluency(bundles, batch.ids, mask, settings.hide_next, _given(batch))
    candidates = [row.candidate for row in batch.rows]
    texts = [candidate.printed for candidate in candidates]

    found = list(batch.terms(State.clean(denoiser, batch.ids, mask, batch.count)))
    reviews: list[dict[Bound, Review]] = [{} for _ in candidates]
    even = mask / mask.sum(1, keepdim=True)  # spreads a whole text's score over its canvas
    for plan, rows in batch.requests():
        found += [(b, rows, b.score(texts[rows]).to(total)) for b in plan.writing("score")]
        for bound in plan.controls:
            for row, review in zip(reviews[rows], bound.review(texts[rows]), strict=True):
                row[bound] = review
        if plan.writer_weight:
            pairs = zip(texts[rows], candidates[rows], strict=True)
            scores = [writer_score(plan, text, cast(float, c.log_prob)) for text, c in pairs]
            total[rows] += total.new_tensor(scores)[:, None] * even[rows]
    worst: list[dict[Bound, float]] = [defaultdict(float) for _ in candidates]
    for bound, rows, terms in found:
        for own, term in zip(worst[rows], terms.view(len(terms), -1).amin(1).tolist(), strict=True):
            own[bound] = min(own[bound], term)
        total[rows] += bound.score_weight * (
            terms if terms.ndim == 2 else terms[:, None] * even[rows]
        )
    harms = harm_costs(batch, texts)
    total -= harms.to(total)[:, None] * even
    return list(map(_scored, candidates, texts, total.tolist(), worst, reviews, harms.tolist()))


def _scored(
    candidate: Candidate,
    text: str,
    terms: list[float],
    worst: dict[Bound, float],
    reviews: dict[Bound, Review],
    harm: float,
) -> Scored:
    plan = candidate.plan
    verdicts = {
        bound: bound.verdict(text, partial(worst.__getitem__, bound), reviews[bound].fault)
        for bound in plan.controls
    }
    accepted = not plan.pins_end or plan.language.accepts(text)
    # Copies of training sentences are not avoided in edits of the user's text. Nor are they for a
    # model trained from scratch, which knows little else, and would lose grammar and variety.
    is_tuned = plan.bundle.denoiser.config.recipe == "adapted"
    is_copy = is_tuned and not plan.start and plan.bundle.corpus.is_copied(text)
    return Scored(candidate, text, terms, verdicts, accepted, reviews, harm, is_copy)


def _given(batch: Batch) -> Tensor:
    """The slots that hold a template's own words."""
    given = torch.zeros_like(batch.mask)
    for slots, row, plan in zip(given, batch.rows, batch.plans, strict=True):
        if plan.has_template:
            slots[1 : len(row.text) + 1] = given.new_tensor(
                [s >= len(plan.bundle.vocabulary) for s in row.text]
            )
    return given


def fluency(
    bundles: Sequence[Bundle],
    ids: Tensor,
    mask: Tensor,
    hide_next: bool = False,
    given: Tensor | None = None,
) -> Tensor:
    """Each word's log-probability with that word hidden, weighted, (batch, slots).

    A surprising "is" or comma is an error, and a surprising name or dish is only a choice. So
    common words weigh most: one with a frequency of about 2% weighs 1. A model fills a canvas that
    is too wide by repeating itself, which would score well, since each copy predicts the other. So
    repeats are penalised, except that a gap may reuse a rare word of the `given` text.
    """
    denoiser = bundles[0].denoiser  # each row has a bundle, and they differ only in spellings
    log_unigram, words = denoiser.log_unigram[ids], mask & (ids != START)
    log_probs = hidden_word_logits(denoiser, ids, mask, hide_next).log_softmax(-1)
    own = log_probs.gather(1, ids[words][:, None]).squeeze(1)
    weights = (-4 / log_unigram.clamp(max=-3)) ** GRAMMAR
    scores = weights * torch.zeros_like(weights).masked_scatter(words, own)
    rare = (log_unigram < math.log(RARE)) & (mask if given is None else ~given)
    uncased = [b.vocabulary.uncased(row) for b, row in zip(bundles, ids.tolist(), strict=True)]
    return scores - REPEAT * (repeats(ids.new_tensor(uncased), rare) & (ids >= len(SPECIALS)))


def hidden_word_logits(
    denoiser: Denoiser, ids: Tensor, mask: Tensor, hide_next: bool = False
) -> Tensor:
    """The logits of each slot after START with its own word hidden, from one stacked call.

    The words of a fixed phrase predict each other, even where the phrase does not belong. With
    `hide_next` the next word is hidden too, so its first word must follow from what came before.
    """
    slot = torch.arange(ids.shape[1], device=ids.device)
    hidden = (slot % PASSES == slot[:PASSES, None]) & (slot > 0) & mask[:, None]
    after = F.pad(hidden, (1, -1)) & (ids >= len(SPECIALS))[:, None] & hide_next
    stacked, stacked_mask = (part.repeat_interleave(hidden.shape[1], 0) for part in (ids, mask))
    latents = denoiser.masked(stacked, (hidden | after).flatten(0, 1), stacked_mask)
    with sampling_precision(ids.device):
        logits = denoiser.predict(latents).logits
    logits = logits[hidden[hidden | after]] if hide_next else logits
    row, _, place = hidden.nonzero(as_tuple=True)
    return logits.float()[(row * len(slot) + place).argsort()]


def repeats(ids: Tensor, rare: Tensor) -> Tensor:
    """The slots at which a repeat ends, (batch, slots).

    A repeat is a word or a pair of words that directly follows itself, or else a `rare` word or a
    run of four words that occurs anywhere earlier.
    """
    slot = torch.arange(ids.shape[1], device=ids.device)
    back = slot[:, None] - slot
    one = (ids[:, :, None] == ids[:, None]) & (back > 0)
    two = one & F.pad(one, (1, -1, 1, -1))
    four = two & F.pad(two, (2, -2, 2, -2))
    return (
        (one & ((back == 1) | (rare[..., None] & rare[:, None]))) | (two & (back == 2)) | four
    ).any(-1)
