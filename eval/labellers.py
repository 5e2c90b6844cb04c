"""The taggers and the parser that judge samples. Each labels a text once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

from ctrlgen.classifiers.charts import Chart
from ctrlgen.classifiers.upos import PIPELINE, pipeline, spacy_tags
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.standin import best_parser

Label = TypeVar("Label")


class Labeller(Generic[Label]):
    def __init__(
        self, label: Callable[[Sequence[Tokens]], Sequence[Label]], name: Callable[[], str]
    ) -> None:
        self._label, self.name = label, name
        self._known: dict[tuple[str, ...], Label] = {}

    def __call__(self, texts: Sequence[Tokens]) -> list[Label]:
        """Pass many texts at once before asking about each: a batch is far cheaper."""
        if new := sorted({text for text in map(tuple, texts) if text not in self._known}):
            self._known.update(zip(new, self._label(new), strict=True))
        return [self._known[tuple(text)] for text in texts]


# Goals hold these, and go to worker processes: so no closures, which do not pickle.
def _tagger(name: str) -> Labeller[list[str]]:
    return Labeller(partial(spacy_tags, name=name), partial(_tagger_name, name))


def _tagger_name(name: str) -> str:
    return f"{name} {pipeline(name).meta['version']}"


def _parse(texts: Sequence[Tokens]) -> Sequence[Chart]:
    return best_parser().parse(texts)


def _parser_name() -> str:
    return best_parser().name


TAGGER = _tagger(PIPELINE)
SECOND_TAGGER = _tagger("en_core_web_sm")  # it labelled no training text
PARSER = Labeller(_parse, _parser_name)
