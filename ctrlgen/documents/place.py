"""The control that stands for the document, beside `rewrite`, while one sentence is mended."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton, holds
from ctrlgen.control import Control, Review
from ctrlgen.documents.cells import Kind
from ctrlgen.documents.edits import is_fragment, splits, without_emphasis
from ctrlgen.documents.sentences import Sentence
from ctrlgen.documents.style import Style
from ctrlgen.text.sentences import split_sentences
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.meaning.words import content

LOSS = 3.0  # nats, for each of the sentence's content words that a rewrite leaves out


class Place(Control):
    """Keeps the sentence's links and code, and refuses a text that cannot take its place."""

    say = 1.0
    threshold = None

    def __init__(self, sentence: Sentence, style: Style, fault: Callable[[str], str]) -> None:
        """`fault` says why a text cannot."""
        super().__init__("its links and code")
        self.name, self.sentence, self.style, self.fault = "keep", sentence, style, fault
        self.trimmed = without_emphasis(sentence.text, style.bans)
        self.splits = any(rule.is_of_length for rule in style.broken_by(self.trimmed))

    def brief(self) -> Brief:
        return Brief("split" if self.splits else None)

    def wanted_words(self) -> Iterable[str]:
        """The stand-ins, which a word list then allows."""
        code = (cell.text for cell in self.sentence.cells if cell.kind is Kind.CODE)
        return tokenize(" ".join(code))

    def setup(self, bundle: Bundle) -> None:
        self.has_writer = bool(bundle.writer)

    def constraint(self) -> Iterable[Automaton]:
        fixed = (cell.text for cell in self.sentence.cells if cell.is_fixed and cell.text)
        return [holds([tokenize(text)], fold=str) for text in fixed]

    def propose(self, count: int, seed: int) -> Iterator[str]:
        if self.trimmed != self.sentence.text:
            yield self.trimmed
        yield from splits(self.trimmed) if self.splits else ()

    def score(self, texts: Sequence[str]) -> list[float]:
        return [-LOSS * len(self._lost(text)) for text in texts]

    def review(self, texts: Sequence[str]) -> list[Review]:
        return [Review(self._bad_split(text) or self.fault(text)) for text in texts]

    def _lost(self, text: str) -> frozenset[str]:
        return content(self.trimmed) - content(text)

    def _bad_split(self, text: str) -> str:
        """Why `text` is a bad split of the sentence, or "".

        With no writer there is no entailment model to tell a loss from a rewording, so a split
        must then keep every content word.
        """
        if self.splits and not self.has_writer and self._lost(text):
            return "loses words"
        was_whole = not is_fragment(self.sentence.text)
        return "leaves a fragment" * (was_whole and any(map(is_fragment, split_sentences(text))))
