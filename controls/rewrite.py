"""rewrite=The soup was cold.: this text, changed as the other controls ask, with its meaning kept.

The other controls decide the job. A candidate that breaks the job's rules, or that the entailment
model does not support, has a fault and is never printed. With a writer, the rest are scored by

    log p(text follows from source) + log p(source follows from text) - the price of its changes,

and with none, by `closeness`.
"""

import copy
import math
from collections.abc import Iterable, Sequence

from torch import Tensor

from ctrlgen import Brief, Bundle, Control, InputError, Layout, Review
from ctrlgen.constraints import Automaton, at_most
from ctrlgen.controls.closeness import closeness
from ctrlgen.controls.count import CountControl
from ctrlgen.controls.length import Length
from ctrlgen.text.cutting import spans_of, stretches_at
from ctrlgen.text.outline import Outline, Part, Range
from ctrlgen.text.pieces import cut
from ctrlgen.text.tokens import capitalised, tokenize
from ctrlgen.writers.fidelity import Fidelity, Rewording

COMMON = 0.0007  # a word with a larger share of the corpus belongs to the grammar
HINT, NEAR = 5.0, 0.5  # nats against a word, for each unit that its likeness falls short of NEAR


class Rewrite(Control):
    """A text to edit until the other controls hold. Alone, it says the same in other words."""

    purpose = "Your own text"
    example = "The soup was cold."
    say = 2.5
    threshold: float | None = -math.inf  # its review decides
    forces_change = False
    has_company = False  # in a passage: whether the request has controls that this part lacks

    def __init__(self, text: str) -> None:
        super().__init__(text.strip())
        self.tokens, self.rewording = tokenize(text), Rewording("paraphrase", self.value)
        if not self.tokens:
            raise InputError(f"give a text, as in rewrite={self.example}")

    def within(self, others: Sequence[Control], bundle: Bundle) -> Control:
        asked, own = Brief.joined([other.brief() for other in others]), copy.copy(self)
        sizes = (other for other in others if isinstance(other, CountControl | Length))
        own.rewording = Rewording.of(
            self.value,
            asked,
            alone=not (others or self.has_company),
            turns=any(other.purpose == "Meaning" for other in others),
            too_long=any(size.is_exceeded_by(self.value) for size in sizes),
        )
        return own

    def brief(self) -> Brief:
        return self.rewording.brief

    def outline(self) -> Outline:
        return Outline(
            words=Range(len(cut(self.value))),
            cut=lambda unit: stretches_at(self.value, spans_of(self.value, unit)),
        )

    def share(self, part: Part) -> Control:
        share = Rewrite(part.stretch.source) * self.weight
        share.has_company = len(part.request) > 1
        return share

    def new_words(self) -> Iterable[str]:
        """Any of its words may come to open the text."""
        capitals = [capitalised(token) for token in self.tokens if token.isalpha()]
        return self.tokens + capitals * self.tokens[0][0].isupper()

    def setup(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.fidelity = Fidelity(self.rewording, bundle.device if bundle.writer else None)
        usual = [bundle.vocabulary.spellings(token)[0] for token in self.tokens]
        shares = bundle.denoiser.log_unigram[usual].exp().tolist()
        rare = (token for token, share in zip(self.tokens, shares, strict=True) if share < COMMON)
        self.content = [token for token in rare if token.isalpha()] or self.tokens
        # With no writer, only a constraint can make the Diffusion-LM use other words.
        self.forces_change = self.rewording.job == "paraphrase" and not bundle.writer
        if not (bundle.writer or self.rewording.job == "shorten"):
            self.threshold = None  # no rule can tell whether a new word keeps the meaning

    def layout(self) -> Layout:
        """Leaving words out is not saying it in other words."""
        shortest = math.ceil(0.9 * len(self.tokens)) if self.forces_change else 1
        return Layout(shortest, start=self.value)

    def constraint(self) -> Iterable[Automaton]:
        """To be in other words, it keeps at most two in three of those that carry its meaning."""
        if self.forces_change:
            own, most = {token.casefold() for token in self.content}, len(self.content) * 2 // 3
            yield at_most(most, lambda token: token.casefold() in own)

    def hints(self, slots: int) -> Tensor:
        """Words like the text's own. The grammar's words are not held back."""
        denoiser = self.bundle.denoiser
        likeness = denoiser.likeness(self.bundle.vocabulary.encode(self.content)).amax(0)
        common = denoiser.log_unigram > math.log(COMMON)
        return HINT * (likeness.clamp(max=NEAR).masked_fill(common, NEAR) - NEAR).expand(slots, -1)

    def review(self, texts: Sequence[str]) -> list[Review]:
        pairs = zip(texts, self.fidelity.faults(texts), strict=True)
        return [Review(fault, self.fidelity.dropped(text)) for text, fault in pairs]

    def score(self, texts: Sequence[str]) -> list[float]:
        if self.bundle.writer:
            return [score / self.say for score in self.fidelity.scores(texts)]
        return closeness(self.bundle, self.value, texts)
