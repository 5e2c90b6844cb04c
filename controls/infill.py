"""infill=It rained. ___ We stayed in.: write each ___, and keep the rest as typed.

There is no objective. The given words are anchors, which hold their clean embeddings at every
step. Candidates try gaps of different lengths, and the answer is the one that agrees best with
the others (minimum Bayes risk):

    argmax_w Σ_w' BLEU(w, w')
"""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress, pairwise
from typing import Any

from torch import Tensor

from ctrlgen import Bundle, Control, Gap, InputError, Layout, State
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import MARKS

CANDIDATES = {"default": 12, "best": 24, "paper": 50}
# A whole sentence is far more often sound when its words settle one at a time.
BY_SENTENCE: dict[str, float | str] = {"decoder": "reveal", "temperature": 0.6, "shortlist": 0.7}
SHORT_GAP_DECAY = 0.7  # how much rarer each further token makes a short gap
SENTENCE, SPREAD = 9, 0.25  # a gap between sentences: its median tokens, and their log's deviation
COMMON = 0.01  # a word with this share of the corpus may well come twice in a sentence
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*\s*$")


class Infill(Control):
    """Text with gaps: each ___ is written, and the rest comes back as typed."""

    example = "The Eagle is ___ near the river."

    def __init__(self, text: str) -> None:
        super().__init__(text.strip())
        # A sample is printed on one line, so a line break in the given text becomes a space.
        self.pieces = re.split(r"_{3,}", " ".join(self.value.splitlines()))
        if len(self.pieces) == 1:
            raise InputError("the text has no gap. Mark each one with three underscores: ___.")
        self.given = [tokenize(piece) for piece in self.pieces]
        self.whole = all(_between_sentences(*pair) for pair in pairwise(self.pieces))
        self.common: set[str] = set()

    def suggest(self, preset: str) -> Mapping[str, float | str]:
        decoding = BY_SENTENCE if self.whole and preset != "paper" else {}
        return decoding | ({"best_of": CANDIDATES[preset]} if preset in CANDIDATES else {})

    def setup(self, bundle: Bundle) -> None:
        self.corpus_shares = bundle.corpus.length_shares(bundle.max_length)
        common = (bundle.denoiser.log_unigram[len(MARKS) :] > math.log(COMMON)).tolist()
        self.common = {word.casefold() for word in compress(bundle.vocabulary.words, common)}

    def layout(self) -> Layout:
        template = [item for piece in self.pieces for item in (Gap(), piece)][1:]
        favour = self._favour_sentences if self.whole else self._favour_phrases
        return Layout(template=tuple(template), favour=favour if self.given[-1] else None)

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

    def required(self) -> Sequence[Sequence[str]]:
        return self.given

    def log_prob(self, state: State) -> Tensor:
        return state.x.new_zeros(len(state.x))

    def check(self, tokens: Sequence[str]) -> bool:
        return self.gaps(tokens) is not None

    def choose(self, candidates: Sequence[Sequence[str]]) -> int:
        written = [self.gaps(candidate) or [] for candidate in candidates]
        echoes = [sum(map(self._echoes, gaps)) if self.whole else 0 for gaps in written]
        kept = [i for i, count in enumerate(echoes) if count == min(echoes)]
        return kept[consensus([[token for gap in written[i] for token in gap] for i in kept])]

    def _echoes(self, sentence: Sequence[str]) -> int:
        """Repeats, as in "filled the water in the water". Scores and consensus both favour them."""
        words = [token.casefold() for token in sentence if token.isalpha()]
        rare = [word for word in words if word not in self.common]
        return len(rare) - len(set(rare))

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


def _between_sentences(left: str, right: str) -> bool:
    return bool(_SENTENCE_END.search(left)) and right.lstrip(" \"'“‘(")[:1].isupper()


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
