"""The form's controls: a menu to add one from, and a row for each that was added."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr

from ctrlgen.errors import CtrlgenError
from ctrlgen.jobs.catalogue import Entry
from ctrlgen.play import views
from ctrlgen.play.models import Models

MOST_CONTROLS = 12
REPORT_BUTTON = """element.addEventListener('click', ({target}) => {
    if (target.matches('button')) trigger('select', {name: target.value});
});"""

Filled = dict[Any, Any]  # values or updates, by component


class Row:
    """Hidden until it is given a control."""

    def __init__(self) -> None:
        with gr.Column(visible=False, elem_classes="control") as self.frame:
            self.value = gr.Textbox(max_lines=1, interactive=True)
            self.about = gr.HTML(js_on_load=None)
            self.remove = gr.Button("Remove", size="sm", elem_classes="remove")

    def describe(self, entry: Entry) -> Filled:
        return {self.about: views.about(entry)}

    def fill(self, entry: Entry) -> Filled:
        first_choice = next((values[0] for values in entry.choices.values() if values), "")
        value = gr.update(label=entry.name, value=entry.example or first_choice)
        return {self.frame: gr.update(visible=True), self.value: value} | self.describe(entry)


class Controls:
    def __init__(self, models: Models, model: gr.Dropdown, page: gr.Blocks) -> None:
        self._models, self._model = models, model
        self._names = gr.State({})  # each control's, by the number of its row
        self._menu = gr.HTML(js_on_load=REPORT_BUTTON)
        self._rows = [Row() for _ in range(MOST_CONTROLS)]
        self.values = [row.value for row in self._rows]
        self.inputs = {model, self._names, *self.values}

        shown = [part for row in self._rows for part in (row.frame, row.value, row.about)]
        on = partial(
            gr.on,
            inputs={model, self._names},
            outputs=[self._names, self._menu, *shown],
            show_progress="hidden",
            trigger_mode="multiple",
            concurrency_id="controls",  # one at a time, as each starts from the one before
        )
        on([page.load, model.change], self._describe)
        on(self._menu.select, self._add)
        for number, row in enumerate(self._rows):
            on(row.remove.click, partial(self._remove, number))

    def specs(self, form: Filled) -> list[str]:
        named = sorted(form[self._names].items())
        return [f"{name}={form[self._rows[number].value]}" for number, name in named]

    def _describe(self, form: Filled) -> Iterator[Filled]:
        yield {self._menu: views.note("Loading the model. The first time may take a download…")}
        try:
            entries = self._models.controls(form[self._model])
        except CtrlgenError as error:
            yield {self._menu: views.fault(str(error))}
            return
        updates: Filled = {self._menu: views.menu(entries.values())}
        for number, name in form[self._names].items():
            absent = Entry(name, error=f"this model has no {name} control.")
            updates |= self._rows[number].describe(entries.get(name, absent))
        yield updates

    def _add(self, form: Filled, chosen: gr.EventData) -> Filled:
        names = form[self._names]
        number = next((i for i in range(MOST_CONTROLS) if i not in names), None)
        if number is None:
            message = f"The page takes {MOST_CONTROLS} controls. Remove one, or use the command."
            raise gr.Error(message, print_exception=False)
        entry = self._models.controls(form[self._model])[chosen.name]
        return {self._names: names | {number: entry.name}} | self._rows[number].fill(entry)

    def _remove(self, number: int, form: Filled) -> Filled:
        names = {i: name for i, name in form[self._names].items() if i != number}
        return {self._names: names, self._rows[number].frame: gr.update(visible=False)}
