"""The page's HTML: the menu of controls, texts as they form, samples, and the command."""

import json
from collections.abc import Iterable, Sequence
from itertools import groupby

from ctrlgen.control import Verdict
from ctrlgen.jobs.catalogue import Entry
from ctrlgen.jobs.changes import Runs, changes
from ctrlgen.play.command import Command
from ctrlgen.play.examples import EXAMPLES
from ctrlgen.play.markup import Markup, joined, tag
from ctrlgen.play.models import Model
from ctrlgen.play.runner import Run
from ctrlgen.sampling.sample import Sample, Step
from ctrlgen.text.vocabulary import SPECIALS

STAGES = {"draft": "drafting", "repair": "refining", "passage": "going on"}
SCOPES = {"": "the whole text", "each:": "each sentence or line", "last:": "the last one"} | {
    f"{n}:": f"number {n}" for n in range(1, 15)
}
WAITS = {
    "loading": "Waiting for the model to load…",
    "queued": "Waiting for an earlier run, or its download, to end…",
}


def note(text: str) -> Markup:
    return tag("p", text, kind="note")


def error(message: str) -> Markup:
    return tag("p", f"ctrlgen: {message}", kind="error", role="alert")


def _status(*lines: str) -> Markup:
    """Work in run. It is hidden if the server goes away."""
    return tag("div", *map(note, lines), kind="status", role="status")


def _option(scope: str) -> Markup:
    return tag("option", SCOPES[scope], data_scope=scope)


HEADER = tag("header", tag("h1", "ctrlgen"), note("Say what a text must be, and see it form."))
WELCOME = note("Say what to write, add a control or two, and press Write. Or try an example.")
DISCONNECTED = error(
    "this page has lost its server. If `ctrlgen play` was restarted, paste the address that it "
    "printed into this tab. Otherwise, reload. On the same port, your form is kept."
)
_BLANK_ROW = tag(
    "div",
    tag(
        "div",
        tag("span", kind="name"),
        tag("select", *map(_option, SCOPES), aria_label="Applies to"),
    ),
    tag("textarea", rows="1", spellcheck="false"),
    tag("button", "Remove", kind="remove"),
    tag("div", kind="about"),
    kind="control",
)
_EXAMPLES = tag(
    "dl",
    tag("dt", "Examples"),
    tag("dd", *(tag("button", job, value=json.dumps(rows)) for job, rows in EXAMPLES.items())),
    kind="menu",
    id="examples",
)
ROWS = joined(
    [_EXAMPLES, tag("div", id="rows"), tag("div", _BLANK_ROW, id="blank-row")]
)  # for page.js


def menu(model: Model) -> Markup:
    """A button for each control, under its purpose, and the descriptions that the rows show."""
    if not model.done:
        return _status("Loading the model…", *model.notes)
    if model.error:
        return joined([error(model.error), note("Write tries again.")])
    groups = groupby(model.controls, lambda entry: entry.purpose)
    buttons = tag("dl", *(_group(purpose, group) for purpose, group in groups), kind="menu")
    absent = tag("div", error("this model has no such control."), kind="absent")
    parts = [buttons, tag("div", *map(_about, model.controls), absent, kind="descriptions")]
    if model.notes:
        parts.append(tag("details", tag("summary", "Notes from loading"), *map(note, model.notes)))
    return joined(parts)


def _group(purpose: str, entries: Iterable[Entry]) -> Markup:
    return joined([tag("dt", purpose), tag("dd", *map(_button, entries))])


def _button(entry: Entry) -> Markup:
    """Its value is the example that a new row starts with."""
    first_choice = next((values[0] for values in entry.choices.values() if values), "")
    kind, example = "unavailable" if entry.error else "", entry.example or first_choice
    return tag("button", entry.name, kind=kind, name=entry.name, value=example, title=entry.summary)


def _about(entry: Entry) -> Markup:
    lines = [note(entry.summary)]
    if entry.error:
        advice = f" Or choose the model {entry.other_model}." if entry.other_model else ""
        lines.append(error(entry.error + advice))
    if entry.choices:
        heading = tag("summary", "What this model knows")
        lines.append(tag("details", heading, *map(note, entry.choice_lines())))
    return tag("div", *lines, data_about=entry.name)


def command(command: Command) -> Markup:
    return joined(_command_line(shell, line) for shell, line in command.lines().items())


def _command_line(shell: str, line: str) -> Markup:
    label = f"The same from {shell}"
    box = tag("pre", line, role="textbox", tabindex="0", aria_label=label, aria_readonly="true")
    return tag("div", tag("span", label, kind="name"), box, tag("button", "Copy"), kind="command")


def results(run: Run | None) -> Markup:
    if run is None:
        return WELCOME
    if run.stopped:
        return note("Stopped.")
    notes = joined(tag("p", text, kind="notice") for text in run.notes)
    if run.error:
        return joined([notes, error(run.error)])
    if run.done:
        return joined([notes, *(_sample(sample, run) for sample in run.samples)])
    if run.stage in WAITS:
        return _status(WAITS[run.stage])
    latest = {step.draw: step for step in run.steps}
    cards = joined(_forming(step) for _, step in sorted(latest.items()))
    return joined([notes, cards or _status("Writing…")])


def _forming(step: Step) -> Markup:
    stage = note(f"{STAGES.get(step.stage, step.stage)}…")
    so_far = [tag("p", step.before, kind="text")] * bool(step.before)
    return tag(
        "article", *so_far, *[_step(step)] * (step.stage != "passage"), stage, kind="forming"
    )


def _sample(sample: Sample, run: Run) -> Markup:
    lines = [tag("p", sample.text, kind="text")]
    if sample.reason:
        lines = [tag("p", f"No text: {sample.reason}.", kind="error")]
    elif run.source == sample.text:
        lines.append(note("unchanged"))
    elif run.source is not None:
        before, after = changes(run.source, sample.text)
        lines = [
            tag("p", _marked("ins", after), kind="text"),
            tag("p", "was: ", _marked("del", before), kind="note"),
        ]
    if sample.dropped:
        lines.append(note(f"left out: {'; '.join(sample.dropped)}"))
    lines.append(tag("ul", *map(_verdict, sample.controls), kind="verdicts"))
    kept = (sample.draw, sample.candidate, "draft")
    steps = [step for step in run.steps if (step.draw, step.candidate, step.stage) == kept]
    if steps and sample.text:
        lines.append(_history(steps, sample))
    return tag("article", *lines, kind="sample")


def _marked(element: str, runs: Runs) -> Markup:
    return joined(tag(element, text) if changed else text for text, changed in runs)


def _verdict(verdict: Verdict) -> Markup:
    if verdict.satisfied is None:
        return tag("li", tag("b", "· not checked"), " ", verdict.spec, kind="unchecked")
    count = "" if verdict.measured is None else f" (it has {verdict.measured})"
    sign, word = ("✓", "met") if verdict.satisfied else ("✗", "missed")
    said = f"{sign} {word}" if verdict.exact else f"{sign} probably {word}"
    return tag("li", tag("b", said), " ", verdict.spec, count, kind=word)


def _history(steps: Sequence[Step], sample: Sample) -> Markup:
    """The steps of the draft that was kept, then the finished text."""
    rows = [*map(_step, steps), tag("p", sample.text)]
    return tag("details", tag("summary", "Step by step"), tag("ol", *(tag("li", r) for r in rows)))


def _step(step: Step) -> Markup:
    """A word's opacity shows the model's confidence in it."""
    words = (
        tag("span", f"{word} ", style=f"opacity: {0.15 + 0.85 * sure:.2f}")
        for word, sure in zip(step.words, step.confidence, strict=True)
        if word not in SPECIALS
    )
    return tag("p", *words, kind="step")
