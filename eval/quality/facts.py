"""Measure `facts` on whole meaning representations from the E2E dev set."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from pydantic import BaseModel

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.devices import describe_machine, keep_freed_memory
from ctrlgen.eval import e2e, readings
from ctrlgen.eval.benchmarks import slot_errors
from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.markdown import escape, number, percent, table
from ctrlgen.eval.quality.meanings import Meaning, of_every_size, with_unseen_values
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest

VARIED = 18  # this many of the first requests get five samples
SHOWN = 6


class Run(BaseModel):
    weights: str
    machine: str
    seconds: float  # of processor time, for one sample
    specs: list[str]
    texts: list[str]
    satisfied: list[bool]  # by the control's own verdict
    more: list[list[str]]  # four further samples of each of the first requests


def generate(lm: DiffusionLM, model: str, meanings: Sequence[Meaning]) -> Run:
    specs, start = [meaning.spec for meaning in meanings], time.process_time()
    samples = list(lm.stream(specs, seed=0))
    seconds = (time.process_time() - start) / len(samples)
    more = list(lm.stream(specs[:VARIED], n=4, seed=1))
    return Run(
        weights=weights_digest(model),
        machine=describe_machine(lm.bundle.device),
        seconds=round(seconds, 2),
        specs=specs,
        texts=[sample.text for sample in samples],
        satisfied=[sample.satisfied for sample in samples],
        more=[[s.text for s in more if s.request == i] for i in range(len(specs[:VARIED]))],
    )


def figures(meanings: Sequence[Meaning], run: Run) -> dict[str, str]:
    """Texts that are not yet labelled join the queue of readings."""
    facts, names = [meaning.facts for meaning in meanings], slot_errors.corpus_names()
    human = [meaning.references[0] for meaning in meanings]
    errors = slot_errors.scores(facts, run.texts, names)
    human_errors = slot_errors.scores(facts, human, names)["slot error rate"]
    right = [not slot_errors.errors(*pair, names) for pair in zip(facts, run.texts, strict=True)]
    passed = [fine for fine, satisfied in zip(right, run.satisfied, strict=True) if satisfied]
    different = [len({text, *more}) for text, more in zip(run.texts, run.more, strict=False)]
    read, human_read = run.texts[: readings.READ], human[: readings.READ]
    readings.queue("grammatical", read + human_read)
    lowered = [[text.lower() for text in meaning.references] for meaning in meanings]
    rate = errors.pop("slot error rate")
    low, high = rate.interval or (rate.mean, rate.mean)
    return {
        "Slot error rate (95% interval)": f"{rate.mean:.2%} ({low:.2%}–{high:.2%})",
        **{f"… {kind}": f"{score.mean:.2%}" for kind, score in errors.items()},
        "… of one human reference each": f"{human_errors.mean:.2%}",
        "Texts with no slot error": percent(fmean(right)),
        "Texts that the control calls satisfied": percent(fmean(run.satisfied)),
        "… of which, with no slot error": percent(fmean(passed) if passed else None),
        f"Grammatical, of the first {readings.READ}": percent(readings.share("grammatical", read)),
        "… of their human references": percent(readings.share("grammatical", human_read)),
        f"Different texts in 5, over {VARIED} requests": number(fmean(different), 1),
        "… requests with at least 4": percent(fmean(count >= 4 for count in different)),
        "BLEU (95% interval)": str(bleu([text.lower() for text in run.texts], lowered, "13a")),
        "Core-seconds a sample": number(run.seconds),
    }


def page(sets: dict[str, list[Meaning]], runs: dict[str, Run]) -> str:
    columns = [figures(sets[name][: len(run.texts)], run) for name, run in runs.items()]
    rows = [[head, *(column[head] for column in columns)] for head in columns[0]]
    shown = [
        [spec.removeprefix("facts="), text]
        for run in runs.values()
        for spec, text in zip(run.specs[:SHOWN], run.texts, strict=False)
    ]
    made = sorted({f"weights `{run.weights}`, {escape(run.machine)}" for run in runs.values()})
    return f"""\
# Whole meaning representations under `facts`

Written by `make quality-facts`: {"; ".join(made)}.

One sample, at the default preset, for each of {len(runs["dev"].texts)} meaning representations of
the E2E dev set, drawn from each size in turn. `unseen` has the same ones with names, landmarks and
cuisines that are not in the corpus. Slot errors are counted by
[rules](../benchmarks/stated_facts.py) that take no part in generating, and that are not the script
behind the published 0.87% of TGen. Grammar is model-labelled, with the references shuffled in
blind. BLEU is in lower case, against all references.

{table(["", *runs], rows)}

## The first samples of each set

{table(["Facts", "Text"], shown)}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--saved", action="store_true", help="score the last run's texts again")
    parser.add_argument("--requests", type=int, default=200, help="in each set")
    parser.add_argument("--model", default="e2e")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results")
    args = parser.parse_args()
    keep_freed_memory()
    try:
        dev = of_every_size(e2e.dev_rows(), args.requests)
        sets = {"dev": dev, "unseen": with_unseen_values(dev)}
        paths = {name: args.out / f"facts-{name}.json" for name in sets}
        for name, path in paths.items():
            if not (args.saved and path.exists()):
                run = generate(DiffusionLM.from_pretrained(args.model), args.model, sets[name])
                write_atomically({path: run.model_dump_json(indent=1) + "\n"})
        runs = {name: Run.model_validate_json(path.read_bytes()) for name, path in paths.items()}
        write_atomically({args.out / "facts.md": (written := page(sets, runs))})
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")
    print(written)


if __name__ == "__main__":
    main()
