"""The taggers and the parser that judge samples. Each labels a text once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, TypeVar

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


def _tagger(name: str) -> Labeller[list[str]]:
    return Labeller(
        partial(spacy_tags, name=name), lambda: f"{name} {pipeline(name).meta['version']}"
    )


TAGGER = _tagger(PIPELINE)
SECOND_TAGGER = _tagger("en_core_web_sm")  # it labelled no training text
PARSER = Labeller(lambda texts: best_parser().parse(texts), lambda: best_parser().name)
