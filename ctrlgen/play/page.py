"""The page: a form on one side, and on the other its samples and its command."""

from collections.abc import Iterator
from contextlib import closing

import gradio as gr

from ctrlgen.errors import InputError
from ctrlgen.play import views
from ctrlgen.play.command import Command, read_seed
from ctrlgen.play.form import Controls, Filled
from ctrlgen.play.markup import tag
from ctrlgen.play.models import Models
from ctrlgen.play.runner import Runner
from ctrlgen.sampling.settings import PRESETS

MOST_SAMPLES = 10
HEADER = tag(
    "header", tag("h1", "ctrlgen"), views.note("Say what a text must be, and see it form.")
)
WELCOME = views.note("Add a control or two, and press Write. With none, the model writes freely.")


def build_page(models: Models, runner: Runner) -> gr.Blocks:
    with gr.Blocks(title="ctrlgen", analytics_enabled=False) as page:
        gr.HTML(HEADER, js_on_load=None, elem_id="title")
        with gr.Row(elem_id="sides"):
            with gr.Column(scale=2):
                model = gr.Dropdown(models.names, label="Model", filterable=False)
                controls = Controls(models, model, page)
            with gr.Column(scale=3, elem_id="output"):
                with gr.Row():
                    n = gr.Dropdown(list(range(1, MOST_SAMPLES + 1)), value=3, label="Samples")
                    preset = gr.Dropdown(list(PRESETS), label="Preset", filterable=False)
                    seed = gr.Textbox(label="Seed", placeholder="new each time", max_lines=1)
                with gr.Row():
                    start = gr.Button("Write", variant="primary", scale=4)
                    stop = gr.Button("Stop", min_width=80)
                results = gr.HTML(WELCOME, js_on_load=None, elem_id="results")
                line = gr.Textbox(
                    label="The same from a terminal",
                    interactive=False,
                    buttons=["copy"],
                    elem_id="command",
                )

        def write(form: Filled) -> Iterator[tuple[str, str]]:
            try:
                settings = form[n], read_seed(form[seed] or ""), form[preset], models.device
            except InputError as error:
                yield views.fault(str(error)), ""
                return
            command = Command(form[model], controls.specs(form), *settings)
            with closing(runner.watch(command)) as run:
                for progress in run:
                    yield views.results(progress), str(command)

        presses = [start.click, *(box.submit for box in (seed, *controls.values))]
        inputs = {*controls.inputs, n, preset, seed}
        gr.on(presses, write, inputs, [results, line], show_progress="hidden")
        stop.click(runner.stop, queue=False)
    return page
