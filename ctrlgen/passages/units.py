"""The controls that make a part one sentence, or one line, and a new one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ctrlgen.automata.parts import STOPS
from ctrlgen.bundle import Bundle
from ctrlgen.constraints import Automaton
from ctrlgen.control import Control
from ctrlgen.text.outline import Part
from ctrlgen.text.sentences import split_sentences
from ctrlgen.text.tokens import capitalised, text_of, tokenize
from ctrlgen.text.words import words_and_marks
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.meaning.words import content, words_of

CLOSING = frozenset("\"')]")
# These would open a quotation or an aside that another part has to close, or hide a sentence's end.
UNRULY = frozenset([*'"()[]{}', "..", "...", "…"])
# A line does not end in one of these, unless the request gives it.
DANGLING = frozenset(
    re.findall(
        r"\w+", "a an the and or but nor of to with from at as than if my your its our their"
    )
)
OPENING = ("opener", "sign", "quote")  # the sorts of token that a part may begin with
REPEAT = 1.5  # nats
MORE = "Then more."  # stands for any sentence to come
COMMONEST = 200  # a model writes capitals if one of its so many commonest words has one


class NewPart(Control):
    """It opens with a word, in capitals if the model writes them, and repeats no other part."""

    def __init__(self, part: Part, whole: Bundle) -> None:
        """`whole` is the model with the words of the whole request."""
        super().__init__("1")
        self.name, self.part, self.whole = f"{part.unit}s", part, whole
        self.given = sorted(set(tokenize(" ".join(self.whole.wanted_words))))
        self.has_capitals = any(map(str.istitle, self.whole.vocabulary.words[:COMMONEST]))

    def new_words(self) -> Iterable[str]:
        """The same for every part, so that parts share batches. A required word may come first."""
        openers = map(capitalised, self.given) if self.has_capitals else ()
        return [*sorted(self.whole.named_words), *(word for word in openers if word.isalpha())]

    def brief(self) -> Brief:
        """The writer is told of the user's own text that follows, so that it can lead up to it."""
        part, following = self.part, [s.source for s in self.part.later[:1] if s.is_fixed]
        return Brief(
            "verse" if part.unit == "line" else "bridge" if following else "prose",
            lines=len(part.stretches),
            before=tuple(" ".join(text.split()) for text in part.earlier),
            after=" ".join(" ".join(following).split()),
            words=tuple(sorted(self.whole.wanted_words)),
        )

    def check(self, tokens: Sequence[str]) -> bool:
        others = [*self.part.earlier, *(s.source for s in self.part.later if s.is_fixed)]
        return _wording(text_of(tokens)) not in map(_wording, others)

    def sort(self, token: str) -> str:
        """All that the automata need to know of a token."""
        is_given = token in self.given
        if token in UNRULY and not is_given:
            return "unruly"
        if token in STOPS or token in CLOSING:
            return "stop" if token in STOPS else "closing" if token != '"' else "quote"
        if not token[0].isalnum():
            return "pause" if token in ",;:" else "sign" if is_given else "mark"
        return "word" if self.has_capitals and token.islower() and token[0].isalpha() else "opener"


class NewSentence(NewPart):
    def constraint(self) -> Automaton:
        """The sentence has one ".", "!" or "?", at its end and after a word.

        It may instead end in an abbreviation from the request that has its own full stop.
        """

        def kind(token: str) -> tuple[str, bool]:
            return self.sort(token), token.endswith(".") and token in self.given

        def step(place: str, token: tuple[str, bool]) -> str | None:
            sort, has_stop = token
            if place == "ended":
                return place if sort in ("closing", "quote") else None
            if sort == "unruly" or (place == "start" and sort not in OPENING):
                return None
            if sort == "stop":
                return "ended" if place == "word" else None
            return "pause" if sort == "pause" else "abbreviation" if has_stop else "word"

        final = ("ended", "abbreviation").__contains__
        return Automaton("start", step, final, kind, self._stands_alone)

    def _stands_alone(self, text: str) -> bool:
        """Whether the splitter finds this very sentence between its neighbours."""
        previous = [last for last in self.part.earlier[-1:] if _are_sentences([last, MORE])]
        around = [*previous, text, *[MORE] * bool(self.part.later)]
        is_ended = text.rstrip("\"')]”’")[-1:] in STOPS
        opens = not self.has_capitals or not text.partition(" ")[0].islower() or text[0].isdigit()
        return is_ended and opens and _are_sentences(around)


class NewLine(NewPart):
    @property
    def may_pause(self) -> bool:
        """The last line does not end in a comma or the like, unless the request gives one."""
        return bool(self.part.later) or "pause" in map(self.sort, self.given)

    def constraint(self) -> Automaton:
        def kind(token: str) -> tuple[str, bool]:
            return self.sort(token), self._dangles(token)

        def step(place: str, token: tuple[str, bool]) -> str | None:
            sort, dangles = token
            if sort == "unruly" or (place == "start" and sort not in OPENING):
                return None
            if sort in ("opener", "word"):
                return "open" if dangles else "whole"
            if sort in ("pause", "stop"):
                after = "paused" if self.may_pause or sort == "stop" else "open"
                return after if place == "whole" else None
            return "open" if place == "start" else place

        return Automaton("start", step, ("whole", "paused").__contains__, kind, self._is_line)

    def _dangles(self, word: str) -> bool:
        return word.lower() in DANGLING and word not in self.given

    def _is_line(self, text: str) -> bool:
        words = _wording(text)
        if len(text.splitlines()) != 1 or not words or self._dangles(words[-1]):
            return False
        return self.may_pause or self.sort(text[-1]) != "pause"


class Unrepeated(Control):
    """To a writer, the likeliest text repeats the earlier parts. So repeats pay a price."""

    threshold = None

    def __init__(self, part: Part) -> None:
        super().__init__("1")
        self.used = Counter(unit for text in part.earlier for unit in _units(text))

    def score(self, texts: Sequence[str]) -> list[float]:
        return [-REPEAT * sum(self.used[unit] for unit in _units(text)) for text in texts]


def _units(text: str) -> set[tuple[str, ...]]:
    """Its content words, its runs of three words, and its two opening words."""
    words = ["", *words_of(text)]
    return {*zip(content(text)), *zip(words, words[1:], words[2:], strict=False)}


def _are_sentences(texts: list[str]) -> bool:
    return split_sentences(" ".join(texts)) == texts


def _wording(text: str) -> list[str]:
    return [word for word in words_and_marks(text) if word[0].isalnum()]
