"""rewrite=The soup was cold.: start from this text, and change as little as the others need.

    log p(the same text | w) = -Σ (a price + weight(word) · (1 - its likeness to its replacement))

over the words that went and the words that came. A rare word carries more of the meaning.
"""

import copy
import math
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from torch import Tensor

from ctrlgen import Bundle, Control, InputError, Layout
from ctrlgen.constraints import Automaton
from ctrlgen.text.tokens import tokenize

COMMON = 0.002  # a word with a larger share of the corpus belongs to the grammar
RARE = 9.0  # nats of surprise at which a word has its full weight
PRICE = 1.2  # nats, for any change at all
ADDED = 0.5  # a word that came, against one that went
HINT = 5.0  # nats, between a word of the text and one that is nothing like any


class Rewrite(Control):
    """A text to edit until the other controls hold. Alone, it says the same in other words."""

    purpose = "Your own text"
    example = "The soup was cold."
    say = 2.5
    threshold = -math.inf  # however far it had to go
    reword = False

    def __init__(self, text: str) -> None:
        super().__init__(" ".join(text.strip().splitlines()))
        self.tokens = tokenize(text)
        if not self.tokens:
            raise InputError(f"give a text, as in rewrite={self.example}")

    def alone(self) -> Control:
        other = copy.copy(self)
        other.reword = True
        return other

    def new_words(self) -> Iterable[str]:
        return self.tokens

    def setup(self, bundle: Bundle) -> None:
        self.vocabulary, self.denoiser = bundle.vocabulary, bundle.denoiser
        shares = self.denoiser.log_unigram[self.vocabulary.encode(self.tokens)].exp().tolist()
        rare = (token for token, share in zip(self.tokens, shares, strict=True) if share < COMMON)
        self.content = [token for token in rare if token.isalpha()] or self.tokens

    def layout(self) -> Layout:
        return Layout(start=self.value)

    def constraint(self) -> Iterable[Automaton]:
        """To be in other words, it keeps at most two in three of those that carry its meaning."""
        if self.reword:
            own, most = {token.casefold() for token in self.content}, len(self.content) * 2 // 3
            yield Automaton(
                0,
                lambda kept, is_own: kept + is_own if kept + is_own <= most else None,
                kind=lambda token: token.casefold() in own,
            )

    def hints(self, slots: int) -> Tensor:
        """Words like the text's own. The grammar's words are not held back."""
        likeness = self.denoiser.likeness(self.vocabulary.encode(self.content)).amax(0)
        common = self.denoiser.log_unigram > math.log(COMMON)
        return HINT * (likeness.masked_fill(common, 0.5) - 1).expand(slots, -1)

    def score(self, texts: Sequence[str]) -> list[float]:
        return [-self._distance(tokenize(text)) for text in texts]

    def _distance(self, tokens: Sequence[str]) -> float:
        old, new = ([token.casefold() for token in text] for text in (self.tokens, tokens))
        edits = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        changes = [edit[1:] for edit in edits if edit[0] != "equal"]
        went = self.vocabulary.encode(t for i, j, _, _ in changes for t in self.tokens[i:j])
        came = self.vocabulary.encode(t for _, _, i, j in changes for t in tokens[i:j])
        weights = (-self.denoiser.log_unigram[went + came] / RARE).clamp(max=1).square()
        lost, added = weights.split([len(went), len(came)])
        if went and came:
            likeness = self.denoiser.likeness(went, came).clamp(0, 0.9)
            lost, added = lost * (1 - likeness.amax(1)), added * (1 - likeness.amax(0))
        return PRICE * len(weights) + 2 * float(lost.sum() + ADDED * added.sum())
