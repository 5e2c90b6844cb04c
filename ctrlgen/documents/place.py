"""The control that stands for the document, beside `rewrite`, while one sentence is mended."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton, holds
from ctrlgen.control import Control, Review
from ctrlgen.documents.cells import Kind
from ctrlgen.documents.sentences import Sentence
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.meaning.words import content

# Where two clauses meet that can each stand alone, since the second has its own subject.
_JOINT = re.compile(
    r"(?:, and|;|,(?= (?:but|so) )) (?=(?:(?:but|so) )?(?:I|we|you|he|she|it|they|there|this)\b)"
)


class Place(Control):
    """Keeps the sentence's links and code, and refuses a text that cannot take its place."""

    threshold = None

    def __init__(self, sentence: Sentence, fault: Callable[[str], str], splits: bool) -> None:
        """`fault` says why a text cannot. With `splits`, the sentence is too long or too hard."""
        super().__init__("its links and code")
        self.name, self.sentence, self.fault, self.splits = "keep", sentence, fault, splits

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
        text = self.sentence.text
        for joint in _JOINT.finditer(text) if self.splits else ():
            yield f"{text[: joint.start()]}. {text[joint.end()].upper()}{text[joint.end() + 1 :]}"

    def review(self, texts: Sequence[str]) -> list[Review]:
        return [Review(self._loss(text) or self.fault(text)) for text in texts]

    def _loss(self, text: str) -> str:
        """With no writer there is no entailment model, which could tell a loss from a rewording."""
        is_unchecked = self.splits and not self.has_writer
        return "loses words" if is_unchecked and content(self.sentence.text) - content(text) else ""
