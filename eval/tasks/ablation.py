"""Tasks for the sampler's ablation: hundreds of samples on tuning targets."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from spacy.lang.en.stop_words import STOP_WORDS

from ctrlgen.eval import e2e, measure
from ctrlgen.eval.corpora import english
from ctrlgen.eval.figures import SHARE, Figures
from ctrlgen.eval.goals import Target, asking
from ctrlgen.eval.harness.task import Corpus, Task
from ctrlgen.eval.tasks import e2e_dev, english_dev, everyday, syntax, text
from ctrlgen.eval.tasks.benchmark import benchmark
from ctrlgen.eval.teacher import GPT2, Teacher

SAMPLES = 200  # a row
WRITER_SAMPLES = 30  # a row with the writer, which takes twenty times as long


def repeats(outputs: measure.Outputs) -> Figures:
    """The share of texts that have a word twice, other than one of spaCy's stop words."""
    texts = ([token.lower() for token in g.tokens if token.isalpha()] for g in outputs.generations)
    content = ([word for word in words if word not in STOP_WORDS] for words in texts)
    twice = (len(set(words)) < len(words) for words in content)
    return {"Repeats": outputs.mean(twice, SHARE._replace(better=-1))}


def _openings() -> list[Target]:
    """Two tags that a text would seldom start with by itself, and a length."""
    pairs = product(range(10, 20), ("DET,NUM", "NUM,ADJ", "ADV,NUM", "ADJ,PROPN", "ADP,NUM"))
    return [asking(f"pos={tags},...", f"length={n}") for n, tags in pairs]


def _task(name: str, title: str, targets: Callable[[], Sequence[Target]], samples: int = 1) -> Task:
    model = name.partition(".")[0]
    variety = partial(text.variety, Corpus())
    metrics = (measure.success, measure.perplexity, repeats, text.commonest_opening, variety)
    teacher = Teacher.name if model == "e2e" else GPT2
    return Task(
        name,
        model,
        targets,
        metrics,
        teacher=teacher,
        inputs=SAMPLES // samples,
        samples=samples,
        varied=2,
        varied_samples=16,
        title=f"{model}, {title}",
    )


_english = partial(english.sentences, "dev", english.TUNING)
E2E_TAGS = _task(
    "e2e.pos", "a whole tag list", lambda: e2e_dev.pos_targets(e2e.tuning_rows(), SAMPLES, 11)
)
E2E_SPANS = _task(
    "e2e.span", "one phrase", lambda: e2e_dev.span_targets(e2e.tuning_rows(), SAMPLES, 12)
)
TAGS = _task("english.pos", "a whole tag list", lambda: syntax.tag_lists(_english()[:SAMPLES]))
OPENINGS = _task("english.openings", "two opening tags and a length", _openings, 4)
TREES = _task("english.tree", "a parse tree", lambda: syntax.trees(_english()[:SAMPLES]))
SPANS = _task("english.span", "one phrase", lambda: syntax.spans(_english()[: 2 * SAMPLES], 0))
KEYWORDS = _task(
    "english.keywords", "two keywords", lambda: english_dev.keywords(_english(), SAMPLES)
)
SUBJECTS = benchmark(
    "english.subject",
    everyday.CHARS.tuning,
    everyday.CHARS.tuning,
    questions=["usable"],
    inputs=WRITER_SAMPLES,
    title="english, a subject in exactly n characters",
)
