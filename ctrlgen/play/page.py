"""The page's layout and events: a form on one side, and its samples and command on the other."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import gradio as gr

from ctrlgen.errors import InputError
from ctrlgen.play import views
from ctrlgen.play.command import Command
from ctrlgen.play.form import read_samples, read_seed
from ctrlgen.play.models import Models
from ctrlgen.play.runner import Run, Runner
from ctrlgen.play.tab import Tab
from ctrlgen.sampling.settings import PRESETS

SCRIPT = Path(__file__).with_name("page.js")  # it defines `window.ctrlgen`
START = """async (...settings) => {
    while (!window.ctrlgen) await new Promise((wake) => setTimeout(wake, 20));
    return ctrlgen.start(...settings);
}"""

Html = partial(gr.HTML, js_on_load=None)


def build_page(models: Models) -> gr.Blocks:
    runner = Runner()
    with gr.Blocks(title="ctrlgen", analytics_enabled=False) as page:
        tab = gr.State(Tab())  # each tab gets a copy
        news = gr.State()  # set to a new value whenever the tab has something new to show
        Html(views.HEADER, elem_id="title")
        with gr.Row(elem_id="sides"):
            with gr.Column(scale=2):
                model = gr.Dropdown(models.names, label="Model", filterable=False)
                rows = Html(views.ROWS, js_on_load=SCRIPT.read_text("utf-8"))
                menu = Html(elem_id="menu")
                specs = gr.JSON(visible=False)  # carries the rows to the server
            with gr.Column(scale=3, elem_id="output"):
                with gr.Row():
                    n = gr.Textbox("3", label="Samples", max_lines=1)
                    preset = gr.Dropdown(list(PRESETS), label="Preset", filterable=False)
                    seed = gr.Textbox("", label="Seed", placeholder="new each time", max_lines=1)
                with gr.Row(elem_id="buttons"):
                    write = gr.Button("Write", variant="primary", scale=4)
                    stop = gr.Button("Stop", min_width=80)
                Html(views.DISCONNECTED, elem_id="disconnected")
                results = Html(views.WELCOME, elem_id="results")
                command_box = Html(elem_id="command")
        settings = [model, n, preset, seed]

        def choose_model(tab: Tab, name: str) -> UUID:
            tab.model = models.get(name)
            return uuid4()

        def start_run(
            tab: Tab, name: str, n: str, preset: str, seed: str, specs: list[str]
        ) -> tuple[UUID, str]:
            tab.model = models.get(name)
            try:
                numbers = read_samples(n), read_seed(seed)
            except InputError as error:
                tab.replace_run(Run(error=str(error), done=True))
                return uuid4(), ""
            command = Command(name, specs, *numbers, preset, models.device, models.writer)
            tab.replace_run(runner.start(command, tab.model))
            return uuid4(), views.command(command)

        restore = page.load(None, settings, settings, js=START)
        restore.then(choose_model, [tab, model], news, show_progress="hidden")
        changes = [model.change, n.change, preset.change, seed.change]
        gr.on(changes, None, settings, js="(...all) => ctrlgen.saveSettings(...all)")

        # Every press counts, in the order in which it was made.
        on = partial(gr.on, trigger_mode="multiple", concurrency_id="press", show_progress="hidden")
        on(model.change, choose_model, [tab, model], news)
        on(
            [write.click, n.submit, seed.submit, rows.submit],
            start_run,
            [tab, *settings, specs],
            [news, command_box],
            js="(tab, model, n, preset, seed) => [tab, model, n, preset, seed, ctrlgen.specs()]",
        )
        on(stop.click, Tab.stop, tab)
        # A tab has one stream of updates at a time, so an old run cannot overwrite a newer one.
        news.change(
            _updates,
            tab,
            [menu, results],
            trigger_mode="always_last",
            concurrency_limit=None,
            show_progress="hidden",
        )
    return page


def _updates(tab: Tab) -> Iterator[list[Any]]:
    """Only the parts that changed are sent."""
    shown = ("", "")
    with closing(tab.watch()) as frames:
        for frame in frames:
            yield [gr.skip() if new == old else new for new, old in zip(frame, shown, strict=True)]
            shown = frame
