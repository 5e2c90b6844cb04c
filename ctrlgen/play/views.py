"""What the page shows of controls, of texts as they form, and of finished samples."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from ctrlgen.jobs.catalogue import Entry
from ctrlgen.jobs.changes import Runs, changes
from ctrlgen.play.markup import Markup, joined, tag
from ctrlgen.play.runner import Progress
from ctrlgen.sampling.sample import Sample, Step, Verdict
from ctrlgen.text.vocabulary import MARKS

STAGES = {"draft": "drafting", "repair": "refining"}


def note(text: str) -> Markup:
    return tag("p", text, kind="note")


def fault(message: str) -> Markup:
    """As the command line prints it."""
    return tag("p", f"ctrlgen: {message}", kind="fault", role="alert")


def menu(entries: Iterable[Entry]) -> Markup:
    """A button for each control, under its purpose."""
    groups = groupby(entries, lambda entry: entry.purpose)
    rows = (_group(purpose, group) for purpose, group in groups)
    return tag("dl", *rows, kind="menu")


def _group(purpose: str, entries: Iterable[Entry]) -> Markup:
    buttons = (
        tag("button", e.name, kind="unfit" * bool(e.error), value=e.name, title=e.summary)
        for e in entries
    )
    return joined([tag("dt", purpose), tag("dd", *buttons)])


def about(entry: Entry) -> Markup:
    lines = [note(entry.summary)]
    if entry.error:
        advice = f" Or choose the model {entry.other_model}." if entry.other_model else ""
        lines.append(fault(entry.error + advice))
    if entry.choices:
        heading = tag("summary", "What this model knows")
        lines.append(tag("details", heading, *map(note, entry.choice_lines())))
    return joined(lines)


def results(progress: Progress) -> Markup:
    if progress.fault:
        return fault(progress.fault)
    if progress.samples:
        return joined(_sample(sample, progress) for sample in progress.samples)
    if progress.stopped.is_set():
        return note("Stopped.")
    latest = {step.draw: step for step in progress.steps}
    cards = (
        tag("article", _step(step), note(f"{STAGES.get(step.stage, step.stage)}…"), kind="forming")
        for _, step in sorted(latest.items())
    )
    return joined(cards) or note("Planning…")


def _sample(sample: Sample, progress: Progress) -> Markup:
    lines = [tag("p", sample.text, kind="text")]
    if progress.source == sample.text:
        lines.append(note("unchanged"))
    elif progress.source is not None:
        before, after = changes(progress.source, sample.text)
        lines = [
            tag("p", _marked("ins", after), kind="text"),
            tag("p", "was: ", _marked("del", before), kind="note"),
        ]
    lines.append(tag("ul", *map(_verdict, sample.controls), kind="verdicts"))
    kept = (sample.draw, sample.candidate, "draft")
    if steps := [
        step for step in progress.steps if (step.draw, step.candidate, step.stage) == kept
    ]:
        lines.append(_history(steps, sample))
    return tag("article", *lines, kind="sample")


def _marked(element: str, runs: Runs) -> Markup:
    return joined(tag(element, text) if changed else text for text, changed in runs)


def _verdict(verdict: Verdict) -> Markup:
    sign, word = ("✓", "met") if verdict.satisfied else ("✗", "missed")
    said = f"{sign} {word}" if verdict.exact else f"{sign} probably {word}"
    return tag("li", tag("b", said), " ", verdict.spec, kind=word)


def _history(steps: Sequence[Step], sample: Sample) -> Markup:
    """The draft that was kept, and what refining made of it."""
    rows = [*map(_step, steps), tag("p", sample.text)]
    return tag("details", tag("summary", "Step by step"), tag("ol", *(tag("li", r) for r in rows)))


def _step(step: Step) -> Markup:
    """The surer the model is of a word, the darker."""
    words = (
        tag("span", f"{word} ", style=f"opacity: {0.15 + 0.85 * sure:.2f}")
        for word, sure in zip(step.words, step.confidence, strict=True)
        if word not in MARKS
    )
    return tag("p", *words, kind="step")
