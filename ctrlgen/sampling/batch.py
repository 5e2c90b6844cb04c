"""Candidates, and the batches in which the denoiser sees them."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import reduce
from itertools import groupby
from operator import add
from typing import NamedTuple, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from ctrlgen.devices import sampling_precision
from ctrlgen.models.denoiser import Latents, Prediction
from ctrlgen.models.state import OPEN, Evaluations, State
from ctrlgen.sampling.bound import Bound
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.rng import Key, categorical, uniform
from ctrlgen.text.numbering import alike, numbered
from ctrlgen.text.vocabulary import END, PAD, SPECIALS, START, UNK

BATCH_SLOTS = 1536  # larger batches fall out of the cache, and gain nothing
BATCH_LOGITS = 12_000_000
# A slot counts as hinted if its hints' standard deviation over the words is above this, in nats.
# That is about 0.2 for a fitted lexicon where any word will do, and about 1 where a tag is asked.
FLAT = 0.5
FORBIDDEN = -1e9  # a logit; finite, so that differences of logits stay numbers
Result = TypeVar("Result")


class Candidate(NamedTuple):
    """One try at one sample."""

    plan: Plan
    key: Key
    calls: Evaluations  # the sample's, which all its candidates add to
    # Its symbols. Slots still to be written hold some that the constraints accept, so a draw that
    # finds nothing better can fall back on them. Empty while the text's length is undecided.
    text: list[int]
    ids: list[int]  # its canvas as the model reads it, OPEN where it is still to be written
    log_prob: float | None = None  # the writer's, once that is known

    @classmethod
    def of(
        cls, plan: Plan, key: Key, calls: Evaluations, text: list[int], opened: Container[int] = ()
    ) -> Self:
        words = enumerate(plan.language.alphabet.read(text))
        ids = plan.canvas([OPEN if slot in opened else word for slot, word in words])
        return cls(plan, key, calls, text, ids)

    @property
    def printed(self) -> str:
        return self.plan.print(self.text)


class Row(NamedTuple):
    candidate: Candidate
    rng: np.random.Generator
    hints: list[Tensor]  # up to two sums: of the whole-text hints, and of the per-slot hints
    text: list[int]  # the symbols of its latest draw, updated in place

    def hints_at(self, slots: Tensor) -> Tensor:
        """(slots, vocabulary). Hints for the whole text are shared among its n OPEN slots.

        Each slot gets them times 1/√n, since the standard deviation of a sum over n words grows as
        √n. At full strength in every slot, the text would consist of little but favoured words.
        """
        n = max(self.candidate.ids.count(OPEN), 1)
        each = [hints[slots] if hints.ndim == 2 else hints / n**0.5 for hints in self.hints]
        return reduce(add, each).expand(int(slots.sum()), -1)


class Batch:
    """Canvases of one width, under one model, one set of settings and the same kinds of control."""

    def __init__(self, rows: Sequence[Row], watch: "Watcher | None" = None) -> None:
        self.rows, self.watch = rows, watch
        self.plans = [row.candidate.plan for row in rows]
        self.generators = [row.rng for row in rows]
        self.denoiser, self.settings = self.plans[0].bundle.denoiser, self.plans[0].settings
        canvases, slots = [row.candidate.ids for row in rows], _slots(rows[0].candidate)
        device = self.denoiser.device
        self.ids = torch.tensor([ids + [PAD] * (slots - len(ids)) for ids in canvases]).to(device)
        self.mask = (torch.arange(slots) < torch.tensor([[len(c)] for c in canvases])).to(device)

    def select(self, rows: Sequence[int]) -> "Batch":
        return (
            self if len(rows) == len(self.rows) else Batch([self.rows[i] for i in rows], self.watch)
        )

    def hinted(self) -> Tensor:
        """The slots where the controls prefer some words to others, (batch, slots)."""
        hinted = torch.zeros_like(self.mask)
        for slots, row in zip(hinted, self.rows, strict=True):
            for hints in (hints for hints in row.hints if hints.ndim == 2):
                slots |= _spread(hints[:, len(SPECIALS) :]) > FLAT
        return hinted

    def count(self, network: str) -> None:
        """Charge a call to each sample that has a row here."""
        for calls in {row.candidate.key.sample: row.candidate.calls for row in self.rows}.values():
            setattr(calls, network, getattr(calls, network) + 1)

    def requests(self) -> Iterator[tuple[Plan, slice]]:
        """Each plan, and its run of rows."""
        end = 0
        for plan, run in groupby(self.plans):
            yield plan, slice(end, end := end + len(list(run)))

    def terms(self, state: State) -> Iterator[tuple[Bound, slice, Tensor]]:
        """Each guiding control, the rows of its request, and its `log_prob` for them."""
        for plan, rows in self.requests():
            for bound in plan.guides:
                yield bound, rows, bound.log_prob(state.rows(rows))

    def predict(
        self,
        latents: Latents,
        words: Tensor,
        memory: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Prediction:
        """Predict each OPEN slot, given the hints and a `bias`. Forbidden words are masked out."""
        prediction = self._predict(latents, words == OPEN, memory, bias)
        self._report(latents, words, prediction.logits)
        return prediction

    def predict_masked(self, words: Tensor) -> Tensor:
        """The logits of `predict`, with the OPEN slots masked. Equal rows are computed once."""
        open_slots = words == OPEN
        latents = self.denoiser.masked(words, open_slots, self.mask)
        requests, _ = numbered([(row.candidate.plan, *row.candidate.ids) for row in self.rows])
        numbers, first = alike(np.column_stack([requests, words.cpu().numpy()]))
        rows = first.tolist()
        logits = self.select(rows)._predict(latents.select(rows), open_slots[rows]).logits
        if len(rows) < len(self.rows):
            each = logits.split(open_slots[rows].sum(1).tolist())
            logits = torch.cat([each[number] for number in numbers])
        self._report(latents, words, logits)
        return logits

    def _report(self, latents: Latents, words: Tensor, logits: Tensor) -> None:
        self.count("denoiser")
        if self.watch:
            self.watch(self, latents, words, logits)

    def _predict(
        self,
        latents: Latents,
        open_slots: Tensor,
        memory: Tensor | None = None,
        bias: Tensor | None = None,
    ) -> Prediction:
        if self.rows[0].hints:
            hints = torch.cat([*map(Row.hints_at, self.rows, open_slots)])
            bias = hints if bias is None else hints.add_(bias)
        with sampling_precision(open_slots.device):
            prediction = self.denoiser.predict(latents, bias, memory)
        logits = prediction.logits.float()
        self._forbid(logits, open_slots)
        return prediction._replace(logits=logits)

    def draw(self, words: Tensor, logits: Tensor, temperature: float) -> Tensor:
        """`words` with every OPEN slot filled, so that each row's constraints accept it.

        Each row is first drawn without constraints, and drawn again under them only if it is
        rejected, which is seldom. As in rejection sampling, that does not bias the distribution.
        """
        open_slots = words == OPEN
        chance = uniform(self.generators, words.shape[1]).to(words.device)[open_slots]
        drawn = words.masked_scatter(open_slots, categorical(logits, temperature, chance))
        own_logits = logits.split(open_slots.sum(1).tolist())
        for i, (row, before, free) in enumerate(
            zip(self.rows, words.tolist(), drawn.tolist(), strict=True)
        ):
            if not row.text:
                continue
            language, slots = row.candidate.plan.language, slice(1, len(row.text) + 1)
            given = [OPEN if w == OPEN else s for w, s in zip(before[slots], row.text, strict=True)]
            text = [w if s == OPEN else s for w, s in zip(free[slots], given, strict=True)]
            if not language.lattice.accepts(text):
                own = own_logits[i].cpu().numpy()
                text = language.draw(given, own, temperature, row.rng) or row.text
                drawn[i, slots] = drawn.new_tensor(language.alphabet.read(text))
            row.text[:] = text
        return drawn

    def _forbid(self, logits: Tensor, open_slots: Tensor) -> None:
        """A text whose end is not pinned may end anywhere after its first word, and must end."""
        row, slot = open_slots.nonzero(as_tuple=True)
        no_end = (self.ids == END).any(1)[row] | (slot == 1)
        logits[:, [UNK, START]] = FORBIDDEN
        logits[:, [END, PAD]] = logits[:, [END, PAD]].masked_fill(no_end[:, None], FORBIDDEN)
        logits[slot == self.mask.sum(1)[row] - 1, len(SPECIALS) :] = FORBIDDEN
        for plan, own in zip(self.plans, logits.split(open_slots.sum(1).tolist()), strict=True):
            banned = np.flatnonzero(plan.language.ruled_out[len(SPECIALS) : own.shape[1]])
            own.index_fill_(1, torch.from_numpy(banned + len(SPECIALS)).to(own.device), FORBIDDEN)


# Shown a batch, its latents, its settled words and the logits of the others.
Watcher = Callable[[Batch, Latents, Tensor, Tensor], None]


def in_batches(
    work: Callable[[Batch], Sequence[Result]],
    candidates: Sequence[Candidate],
    watch: Watcher | None = None,
    hinted: bool = False,
) -> list[Result]:
    """What `work` makes of each candidate."""
    groups: dict[object, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for i, (plan, key, *_) in enumerate(candidates):
        steering = (plan.guides, plan.writing("hints"))
        kinds = [frozenset(type(bound.control) for bound in bounds) for bounds in steering]
        group = (plan.bundle.denoiser, plan.settings, _slots(candidates[i]), key.edit > 0, *kinds)
        groups[group][key.sample].append(i)
    results: dict[int, Result] = {}
    for by_sample in groups.values():
        samples = list(by_sample.values())  # each stays in one batch, so its calls count the same
        first = candidates[samples[0][0]]
        room = min(BATCH_SLOTS, BATCH_LOGITS // len(first.plan.bundle.vocabulary))
        count = min(len(samples), -(-sum(map(len, samples)) * _slots(first) // room))
        for part in np.array_split(np.arange(len(samples)), count):
            numbers = [i for sample in part for i in samples[sample]]
            members = [candidates[i] for i in numbers]
            plans = {c.plan for c in members if hinted and c.plan.settings.hints}
            hints = {plan: _hints(plan, _slots(first)) for plan in plans}
            rows = [Row(c, c.key.generator(0), hints.get(c.plan, []), [*c.text]) for c in members]
            results.update(zip(numbers, work(Batch(rows, watch)), strict=True))
    return [results[i] for i in range(len(candidates))]


def close(ids: Tensor) -> Tensor:
    """Make each row's first END or PAD its END, and all that follows it padding."""
    ends = ((ids == END) | (ids == PAD)).cumsum(1).clamp(max=1).cumsum(1)
    return ids.masked_fill(ends == 1, END).masked_fill(ends > 1, PAD)


def _hints(plan: Plan, slots: int) -> list[Tensor]:
    words, device = len(plan.bundle.vocabulary), plan.bundle.device
    each = [b.control.weight * b.hints(slots, words).to(device) for b in plan.writing("hints")]
    return [reduce(add, some) for _, some in groupby(sorted(each, key=Tensor.dim), Tensor.dim)]


def _spread(rows: Tensor) -> Tensor:
    """Each row's standard deviation, which `Tensor.std` takes ten times as long to find."""
    return (rows - rows.mean(1, keepdim=True)).norm(dim=1) / rows.shape[1] ** 0.5


def _slots(candidate: Candidate) -> int:
    return candidate.plan.bundle.denoiser.padded_width(len(candidate.ids))
