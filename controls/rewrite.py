"""rewrite=The soup was cold.: start from this text, and change as little as the others need.

    -log p(the same text | w) = PRICE · edits + DRIFT Σ_paired d + LOSS Σ_cut d + NEW Σ_added d

d is how differently the model reads a word in its context from its counterpart in the other text,
or from the nearest word there if it has none. So a cut that breaks the sentence, or changes its
point, shows in the words that stay.
"""

import copy
import math
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle, Control, InputError, Layout
from ctrlgen.constraints import Automaton
from ctrlgen.sampling.batch import padded_width
from ctrlgen.text.tokens import capitalised, tokenize
from ctrlgen.text.vocabulary import END, PAD, START

COMMON = 0.0007  # a word with a larger share of the corpus belongs to the grammar
PRICE, PLACE = 0.6, 2  # nats for each word changed; and each place changed counts as so many more
DRIFT, LOSS, NEW = 3.5, 1.5, 4.5
HINT, NEAR = 5.0, 0.5  # nats against a word, for each unit that its likeness falls short of NEAR


class Rewrite(Control):
    """A text to edit until the other controls hold. Alone, it says the same in other words."""

    purpose = "Your own text"
    example = "The soup was cold."
    say = 2.5
    threshold = -math.inf  # however far it had to go
    reword = False

    def __init__(self, text: str) -> None:
        super().__init__(text.strip())
        self.tokens = tokenize(text)
        if not self.tokens:
            raise InputError(f"give a text, as in rewrite={self.example}")

    def alone(self) -> Control:
        other = copy.copy(self)
        other.reword = True
        return other

    def new_words(self) -> Iterable[str]:
        """Any of its words may come to open the text."""
        capitals = [capitalised(token) for token in self.tokens if token.isalpha()]
        return self.tokens + capitals * self.tokens[0][0].isupper()

    def setup(self, bundle: Bundle) -> None:
        self.vocabulary, self.denoiser = bundle.vocabulary, bundle.denoiser
        usual = [self.vocabulary.spellings(token)[0] for token in self.tokens]
        shares = self.denoiser.log_unigram[usual].exp().tolist()
        rare = (token for token, share in zip(self.tokens, shares, strict=True) if share < COMMON)
        self.content = [token for token in rare if token.isalpha()] or self.tokens
        self.room = bundle.max_length

    def layout(self) -> Layout:
        """Leaving words out is not saying it in other words."""
        shortest = math.ceil(0.9 * len(self.tokens)) if self.reword else 1
        return Layout(shortest, start=self.value)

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
        return HINT * (likeness.clamp(max=NEAR).masked_fill(common, NEAR) - NEAR).expand(slots, -1)

    def score(self, texts: Sequence[str]) -> list[float]:
        old, *others = (
            [START, *self.vocabulary.encode(tokens)[: self.room], END]
            for tokens in (self.tokens, *map(tokenize, texts))
        )
        own, *read = self._read([old, *others])
        unit = (1 - own @ own.T).mean()  # between two words of one sentence
        return [
            -self._distance(old, new, (1 - own @ vectors.T).clamp(min=0) / unit)
            for new, vectors in zip(others, read, strict=True)
        ]

    @torch.no_grad()
    def _read(self, canvases: list[list[int]]) -> list[Tensor]:
        """A unit vector for each slot. A text's padding does not depend on the other texts."""
        widths = [padded_width(len(canvas), self.denoiser) for canvas in canvases]
        read: dict[int, Tensor] = {}
        for width in set(widths):
            rows = {i: canvas for i, canvas in enumerate(canvases) if widths[i] == width}
            ids = torch.tensor([row + [PAD] * (width - len(row)) for row in rows.values()])
            ids = ids.to(self.denoiser.device)
            vectors = F.normalize(self.denoiser.in_context(ids, ids != PAD).float(), dim=1).cpu()
            read.update(zip(rows, vectors.split([*map(len, rows.values())]), strict=True))
        return [read[i] for i in range(len(canvases))]

    def _distance(self, old: list[int], new: list[int], d: Tensor) -> float:
        """`d` has a row for each slot of the `old` canvas, and a column for each of the `new`."""
        one, other = ([self.vocabulary[i].casefold() for i in ids] for ids in (old, new))
        lost, added, total = d.amin(1), d.amin(0), 0.0
        for edit, a, b, i, j in SequenceMatcher(None, one, other, autojunk=False).get_opcodes():
            total += PRICE * (PLACE + max(b - a, j - i)) * (edit != "equal")
            if b - a == j - i:
                total += DRIFT * float(d[a:b, i:j].trace())
            else:
                total += float(LOSS * lost[a:b].sum() + NEW * added[i:j].sum())
        return total
