"""infill=It rained. ___ We stayed in.: write each ___, and keep the rest as typed.

There is no objective. The given words are anchors, which hold their clean embeddings at every
step. Candidates try gaps of different lengths, and the answer is the one that agrees best with
the others (minimum Bayes risk):

    argmax_w Σ_w' BLEU(w, w')
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import compress, pairwise
from typing import Any

from ctrlgen import Brief, Bundle, Control, Gap, InputError, Layout
from ctrlgen.control import Composition
from ctrlgen.controls.gaps import GAP, SENTENCE_END, is_between_sentences, stretches_of
from ctrlgen.controls.regex import Regex
from ctrlgen.text.outline import Outline, Part, Range
from ctrlgen.text.tokens import tokenize

SHORT_GAP_DECAY = 0.7  # how much rarer each further token makes a short gap
SENTENCE, SPREAD = 9, 0.25  # a gap between sentences: its median tokens, and their log's deviation


class Infill(Control):
    """Text with gaps: each ___ is written, and the rest comes back as typed."""

    purpose = "Your own text"
    example = "The Eagle is ___ near the river."

    def __init__(self, text: str) -> None:
        super().__init__(text.strip())
        self.pieces = GAP.split(self.value)
        if len(self.pieces) == 1:
            raise InputError("the text has no gap. Mark each one with three underscores: ___.")
        for left, right in pairwise(self.pieces):
            if left[-1:].isalnum() or right[:1].isalnum():
                raise InputError(
                    "a gap touches a word, but gaps are filled with whole words. Put a space "
                    "between them, or leave the half word out."
                )
        self.given = [tokenize(piece) for piece in self.pieces]
        self.whole = [is_between_sentences(*pair) for pair in pairwise(self.pieces)]
        self.template = tuple(item for piece in self.pieces for item in (Gap(), piece))[1:]

    def brief(self) -> Brief:
        return Brief("infill", template=self.value, words=tuple(self.pieces))

    def wanted_words(self) -> Iterable[str]:
        return (token for piece in self.given for token in piece)

    def setup(self, bundle: Bundle) -> None:
        self.corpus_shares = bundle.corpus.length_shares(bundle.max_length)

    def check(self, tokens: Sequence[str]) -> bool:
        return self.gaps(tokens) is not None

    def layout(self) -> Layout:
        favour = self._favour_sentences if all(self.whole) else self._favour_phrases
        if self.given[-1]:
            return Layout(template=self.template, favour=favour)
        # The corpus's likeliest length after a long opening would leave only a full stop.
        return Layout(template=self.template, room=sum(map(len, self.given)) + 1)

    def outline(self) -> Outline:
        tokens = sum(map(len, self.given)) + len(self.given) - 1
        return Outline(words=Range(tokens), cut=partial(stretches_of, self.value))

    def share(self, part: Part) -> Control:
        if not (source := part.stretch.source):
            return Composition()
        is_open = part.unit == "sentence" and source.endswith("___")
        return Composition([Infill(source), *[Regex(r"(?s).*\w\w[.!?]")] * is_open])

    def _favour_sentences(self, length: int) -> float:
        """About a sentence a gap, however long the corpus's texts are."""
        gap = (length - sum(map(len, self.given))) / (len(self.given) - 1)
        chance = math.exp(-((math.log(gap / SENTENCE) / SPREAD) ** 2) / 2) / gap
        return chance / self.corpus_shares[length]

    def _favour_phrases(self, length: int) -> float:
        """Half the candidates are as long as the corpus's texts, and half have short gaps."""
        least = sum(map(len, self.given)) + len(self.given) - 1
        usual = self.corpus_shares[length] / self.corpus_shares[least:].sum()
        return 1 + (1 - SHORT_GAP_DECAY) * SHORT_GAP_DECAY ** (length - least) / usual

    def choose(self, candidates: Sequence[Sequence[str]]) -> int:
        """Between two sentences, a gap that ends its own comes before one that trails off."""
        written = [self.gaps(candidate) or [] for candidate in candidates]
        ended = [
            all(SENTENCE_END.search("".join(gap)) for gap in compress(gaps, self.whole))
            for gaps in written
        ]
        places = [i for i, ends in enumerate(ended) if ends or not any(ended)]
        return places[consensus([[token for gap in written[i] for token in gap] for i in places])]

    def gaps(self, tokens: Sequence[str]) -> list[list[str]] | None:
        """What a finished text has in each gap, or None if it does not fit the template."""
        first, *middle, last = self.given
        tokens, at, gaps = list(tokens), len(first), []
        end = len(tokens) - len(last)
        for piece in middle:
            starts = (i for i in range(at + 1, end) if tokens[i : i + len(piece)] == piece)
            if (start := next(starts, None)) is None:
                return None
            gaps.append(tokens[at:start])
            at = start + len(piece)
        fits = at < end and tokens[: len(first)] == first and tokens[end:] == last
        return [*gaps, tokens[at:end]] if fits else None


def consensus(texts: Sequence[Sequence[str]]) -> int:
    """The index of the text with the least Bayes risk; among equals, the first."""
    written = [" ".join(tokens) for tokens in texts]
    agreement = {
        text: sum(_bleu().sentence_score(text, [other]).score for other in written)
        for text in set(written)
    }
    return max(range(len(written)), key=lambda i: round(agreement[written[i]], 6))


@cache
def _bleu() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU(tokenize="none", smooth_method="exp", effective_order=True)
