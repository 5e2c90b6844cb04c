"""Calls, time and memory: the suites of `ctrlgen bench`, each in a new process."""

import subprocess
import sys

from ctrlgen.eval.harness import render
from ctrlgen.eval.harness.task import Options
from ctrlgen.eval.tasks import english_dev
from ctrlgen.eval.tasks.dev import DEMO
from ctrlgen.eval.teacher import GPT2
from ctrlgen.files.atomic import write_atomically

# The first dev targets of 24 tokens, the mean length. Both are hard, and use all of the repair.
POS = (
    "pos=DET,ADV,VERB,NOUN,PUNCT,NUM,ADP,ADP,NUM,PUNCT,ADP,DET,NOUN,NOUN,AUX,DET,PROPN,CCONJ,PRON,"
    "AUX,ADV,NOUN,ADJ,PUNCT"
)
TREE = (
    "tree=(S (NP (NP * *) * (VP * (PP * (NP * *)) (PP * (NP * *)))) * "
    "(VP * (NP (NP (QP * * * *) * *) (NP * * * * *))) *)"
)
START = ["start", *(f"--control={spec}" for spec in DEMO)]


def e2e(options: Options) -> None:
    suites = {
        "Presets under pos": ["presets", f"--control={POS}", f"--plot={options.out}/speed.png"],
        "Presets under tree": ["presets", f"--control={TREE}"],
        "Decoders": ["decoders", "--control=length=20", "--steps=8", "--block-size=4"],
        "Cold start": START,
        "Scaling": ["scaling"],
    }
    _publish("e2e", suites, options, "![Perplexity against time under pos](speed.png)\n")


def english(options: Options) -> None:
    (task,), file = (t for t in english_dev.TASKS if t.name == "pos"), options.runs / "tags.txt"
    write_atomically({file: "\n".join(target.specs[0] for target in task.targets())})
    presets = ["presets", f"--requests={file}", "--repeats=3", f"--teacher={GPT2}"]
    suites = {
        "Presets under whole tag lists": presets,
        "Exact controls": ["exact", "-n4", "--repeats=3"],
        "Cold start": START,
        "Scaling": ["scaling", "-n1000"],
    }
    _publish("english", suites, options)


def jobs(options: Options) -> None:
    suites = {
        "Every job": ["jobs", "-n4"],
        "Spreadsheets": ["rows"],
        "The writer": ["writer", "-n8", "--repeats=3"],
    }
    _publish("english", suites, options, title="Speed of each job")


def _publish(
    model: str, suites: dict[str, list[str]], options: Options, *more: str, title: str = ""
) -> None:
    title = title or f"Speed of {model}"
    blocks = [render.heading(title, "bench", "sampling.md#benchmarks") + "\n"]
    for name, flags in suites.items():
        command = [sys.executable, "-m", "ctrlgen", "bench", f"--model={options.model or model}"]
        blocks.append(f"## {name}\n\n{subprocess.check_output([*command, *flags], text=True)}")
    write_atomically({options.out / f"{options.page}.md": "\n".join([*blocks, *more])})
