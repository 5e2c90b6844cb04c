"""ctrlgen, after `ctrlgen train` on the task's corpus."""

import subprocess
import sys

from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.methods.sampler import load, prepared, weights
from ctrlgen.files.atomic import write_atomically
from ctrlgen.text.tokens import text_of

MINUTES = 10


def _prepare(task: Task, options: Options) -> Prepared:
    folder = options.runs / "tuning" / task.name
    file = folder.with_suffix(".txt")
    write_atomically({file: "\n".join(map(text_of, task.corpus.train()))})
    command = ["train", str(file), "--out", str(folder), "--minutes", str(MINUTES)]
    subprocess.run([sys.executable, "-m", "ctrlgen", *command], check=True)
    history = load(str(folder)).bundle.history
    note = f"{history.step} steps in {history.core_seconds / 60:.0f} core-minutes"
    return prepared(str(folder))._replace(note=note, weights=weights("english"))


TUNED = Method("tuned", f"english, tuned for {MINUTES} minutes", _prepare)
