"""What the tasks on a model's dev sentences share: their metrics."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, pstdev
from typing import Any, TypeVar

from ctrlgen.eval import measure
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.task import Corpus, Task
from ctrlgen.eval.readings import IN_CONTEXT, READ, reading
from ctrlgen.eval.tasks import text
from ctrlgen.text.tokens import detokenize

Source = TypeVar("Source")
DEMO = ("pos=DET,NUM,...", "length=20")


def dev_task(
    model: str,
    corpus: Corpus,
    teacher: str,
    sources: tuple[Callable[[], Source], Callable[[], Source]],
    name: str,
    targets: Callable[[Source], Sequence[Target]],
    questions: Sequence[str] = ("grammatical",),
    read: int = READ,
    **fields: Any,
) -> Task:
    """`targets` makes the published ones from the first source, and tuning ones from the second."""
    metrics = (
        *(measure.success, measure.agreement, measure.perplexity),
        *(partial(text.relative_perplexity, corpus), partial(text.variety, corpus)),
        *(text.commonest_opening, measure.verbatim, measure.length),
    )
    human = partial(text.human_texts, corpus)
    readings = [reading(q, read, None if q in IN_CONTEXT else human) for q in questions]
    fields |= {"teacher": teacher, "corpus": corpus, "note": partial(_dev_sentences, corpus)}
    fields["tuning"] = lambda: targets(sources[1]())
    return Task(name, model, lambda: targets(sources[0]()), metrics, readings, **fields)


def _dev_sentences(corpus: Corpus, outputs: measure.Outputs) -> str:
    dev = corpus.dev()
    losses = outputs.losses([*map(detokenize, dev[:: len(dev) // 200 + 1])])
    return (
        f"Dev sentences have perplexity {measure.exp_mean(*losses.sum(0)):.2f}, and "
        f"{fmean(map(len, dev)):.1f} ± {pstdev(map(len, dev)):.1f} tokens."
    )
