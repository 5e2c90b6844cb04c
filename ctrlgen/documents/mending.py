"""Mending a document's sentences one after another. Each is one request of `rewrite`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from ctrlgen.control import Control
from ctrlgen.documents.cells import source_of, text_of
from ctrlgen.documents.document import Document
from ctrlgen.documents.place import Place
from ctrlgen.documents.sentences import Sentence
from ctrlgen.documents.style import Style
from ctrlgen.errors import InputError, quoted
from ctrlgen.lm import DiffusionLM
from ctrlgen.passages.sizing import MOST_WORDS
from ctrlgen.sampling.registry import control_class
from ctrlgen.text.outline import Part, Stretch
from ctrlgen.text.pieces import cut
from ctrlgen.text.sentences import split_sentences


class Outcome(NamedTuple):
    source: str = ""  # what takes the sentence's place in the document, if it was mended
    text: str = ""  # the same, as it is read
    reason: str = ""  # why it was not


class Mending:
    def __init__(
        self,
        document: Document,
        controls: Sequence[Control],
        load: Callable[[], DiffusionLM],
        settings: Mapping[str, Any],
    ) -> None:
        """Checks every sentence. `load` gives the model, and is called only if it is needed."""
        self.document, self.load, self.settings = document, load, settings
        self.style = style = Style(controls, load)
        self.outcomes: dict[int, Outcome] = {}  # by the sentence's index
        sentences = document.sentences
        self._prose = [i for i, sentence in enumerate(sentences) if not sentence.is_heading]
        words = sum(len(sentences[i].text.split()) for i in self._prose)
        for rule in style.of_whole if words > MOST_WORDS else ():
            raise InputError(
                f"{quoted(rule.spec)} is the size of the whole document, which can be planned for "
                f"at most {MOST_WORDS} words, and this has {words:,}. For the size of each "
                f"sentence, write each:{rule.inner.name}=…"
            )
        self.broken = [style.broken_by(s.text, s.is_heading) for s in sentences]
        is_missized = bool(self.missed_sizes())
        # The sentences that may change. Any of them may have to, for the size of the whole.
        self.due = [i for i in self._prose if self.broken[i] or is_missized]

    def check(self) -> None:
        """Refuse settings or controls under which no sentence can be written."""
        controls = [*self.style.prompts, *(rule.control for rule in self.style.of_each)]
        self.load().plan(controls, **self.settings)

    def mend(self, index: int, seed: int) -> Outcome:
        """Rewrite one sentence, so that it also helps the document toward its required size.

        If that fails, and the sentence breaks another rule, it is rewritten without that aim.
        """
        outcome = Outcome()
        if shares := list(self._shares(index)):
            outcome = self._attempt(index, shares, seed)
        if self.broken[index] and not outcome.source:
            outcome = self._attempt(index, [], seed)
        self.outcomes[index] = outcome
        return outcome

    def left(self) -> Iterator[tuple[Sentence, list[str], str]]:
        """Each sentence that still breaks controls, with their specs and the reason."""
        for index, sentence in enumerate(self.document.sentences):
            outcome = self.outcomes.get(index, Outcome(reason="links may point to a heading"))
            if self.broken[index] and not outcome.source:
                yield sentence, [rule.spec for rule in self.broken[index]], outcome.reason

    def missed_sizes(self, trial: Mapping[int, str] = {}) -> list[str]:
        """The specs of the size controls that the whole document fails.

        `trial` has texts to count in place of some sentences, by their index.
        """
        if not self.style.of_whole:
            return []
        texts = [trial.get(i) or self._text(i) for i in self._prose]
        return [rule.spec for rule in self.style.broken_by_whole(texts)]

    def mended(self) -> dict[Sentence, str]:
        sentences = self.document.sentences
        return {sentences[i]: found.source for i, found in self.outcomes.items() if found.source}

    def _text(self, index: int) -> str:
        return self.outcomes.get(index, Outcome()).text or self.document.sentences[index].text

    def _shares(self, index: int) -> Iterator[Control]:
        """This sentence's share of each size control that the document fails, as in a passage."""
        if not (missed := self.missed_sizes()):
            return
        texts = list(map(self._text, self._prose))
        stretches = [Stretch(" " * bool(i), len(t.split()), t) for i, t in enumerate(texts)]
        sizes = [rule.inner for rule in self.style.of_whole if rule.spec in missed]
        earlier = texts[: self._prose.index(index)]
        part = Part("sentence", stretches, earlier, sizes, list)
        for size in sizes:
            try:
                share = size.share(part)
            except InputError:  # the sentences before it have left it no room
                continue
            yield from share.parts if share else ()

    def _attempt(self, index: int, shares: Sequence[Control], seed: int) -> Outcome:
        lm, sentence = self.load(), self.document.sentences[index]
        if (length := len(cut(sentence.text))) > (room := lm.bundle.max_length):
            return Outcome(reason=f"it has {length} tokens, and the model reads at most {room}")
        request = [
            Place(sentence, self.style, cache(partial(self._fault, index))),
            control_class("rewrite").parse(sentence.text),
            *self.style.prompts,
            *(rule.control for rule in self.style.of_each),
            *shares,
        ]
        try:
            plan = lm.plan(request, **self.settings)
        except InputError:
            return Outcome(reason="no text with its links and code can meet the controls")
        (sample,) = lm.stream({index: plan}, 1, seed)
        if sample.dropped:
            return Outcome(reason=f"the best rewrite left out {quoted(sample.dropped[0])}")
        cells = sample.text and sample.satisfied and self.document.fitted(sentence, sample.text)
        if not cells:
            return Outcome(reason=sample.reason or "no rewrite met every control")
        return Outcome(source_of(cells), text_of(cells)) if cells != sentence.cells else Outcome()

    def _fault(self, index: int, text: str) -> str:
        """Why this text cannot take the sentence's place, or ""."""
        if not (cells := self.document.fitted(self.document.sentences[index], text)):
            return "does not fit the markup"
        if len(split_sentences(text := text_of(cells))) > 2:
            return "has more than two sentences"
        spoils_size = set(self.missed_sizes({index: text})) - set(self.missed_sizes())
        return "breaks a control" if spoils_size or not self.style.allows(text) else ""
