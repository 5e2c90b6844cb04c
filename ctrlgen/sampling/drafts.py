"""Drafts, the rows of the sampler, and how they are grouped into batches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from ctrlgen.sample import StepCallback, Verdict
from ctrlgen.sampling.job import Job
from ctrlgen.sampling.plan import Plan, Sketch
from ctrlgen.sampling.streams import Key, Streams
from ctrlgen.sampling.templates import given_tokens
from ctrlgen.sampling.watch import report_steps
from ctrlgen.state import OPEN, Evaluations

BATCH_SLOTS = 1536  # larger batches fall out of the cache, and gain nothing
WIDTH_STEP = 4


@dataclass
class Draft:
    """One candidate for one sample."""

    plan: Plan
    key: Key
    sketch: Sketch
    evaluations: Evaluations  # the sample's, which all its candidates share
    ids: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)  # per slot
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def tokens(self) -> list[str]:
        given = given_tokens(self.sketch.placed)
        written = self.plan.bundle.vocabulary.decode(self.ids)
        return [given.get(i, token) for i, token in enumerate(written)]

    @property
    def good_enough(self) -> bool:
        return bool(self.scores) and -sum(self.scores) < self.plan.settings.tolerance

    @property
    def slots(self) -> int:
        """The width of its tensors. It depends on the draft alone, and so does the arithmetic."""
        rounded = -(-len(self.sketch.ids) // WIDTH_STEP) * WIDTH_STEP
        return min(rounded, self.plan.bundle.denoiser.config.slots)


def jobs(
    drafts: Sequence[Draft], on_step: StepCallback | None = None
) -> Iterator[tuple[list[Draft], Job]]:
    """Batch drafts that have one width, one set of settings and the same kinds of control.

    A job's calls are added to its samples' counts when the loop moves on: once for each sample
    and width, however the batches were cut.
    """
    groups = defaultdict(list)
    for draft in drafts:
        kinds = frozenset(type(part) for part in draft.plan.control.parts)
        groups[draft.slots, draft.plan.settings, kinds].append(draft)
    for (slots, settings, _), group in groups.items():
        if settings.decoder == "reveal":  # a batch takes as many calls as its fullest row
            group.sort(key=lambda draft: -draft.sketch.ids.count(OPEN))
        counted: set[tuple[int, int]] = set()
        count = -(-len(group) * slots // BATCH_SLOTS)
        for part in range(count):
            batch = group[part * len(group) // count : (part + 1) * len(group) // count]
            bundle = batch[0].plan.bundle
            job = Job(
                bundle.denoiser,
                settings,
                Streams([draft.key for draft in batch], bundle.device),
                [draft.sketch.ids for draft in batch],
                [draft.plan.control for draft in batch],
                [draft.plan.banned for draft in batch],
                slots,
            )
            if on_step:
                keys, sketches = [d.key for d in batch], [d.sketch for d in batch]
                job.observer = partial(report_steps, on_step, bundle.vocabulary, keys, sketches)
            yield batch, job
            _charge(batch, job, counted)


def _charge(batch: Sequence[Draft], job: Job, counted: set[tuple[int, int]]) -> None:
    for step, rows, calls in job.accounts:
        for tally in (batch[row].evaluations for row in rows):
            if (id(tally), step) not in counted:
                counted.add((id(tally), step))
                tally.denoiser += calls.denoiser
                tally.classifier += calls.classifier
