"""facts=name[Blue Heron], food[Thai], area[riverside]: all these facts, and no others.

This is `facts` on a model with a `semantic` classifier; on any other, it is `open_facts.py`.
An automaton places each open field's value, once, and the words of other values are banned. For
the rest, with "no value" wanted of every field that was left out,

    log p(facts | x) = Σ_field log p(value, in its own words or in others | x)
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from string import ascii_lowercase

import torch
from torch import Tensor

from ctrlgen import Brief, Bundle, Control, InputError, Layout, State
from ctrlgen.classifiers.wording import REWORDED, USUALLY
from ctrlgen.constraints import Automaton
from ctrlgen.controls.fields import Fields, folded, pairs_of
from ctrlgen.controls.like import Like
from ctrlgen.controls.open_facts import OpenFacts
from ctrlgen.controls.placing import Place, misplaced
from ctrlgen.controls.pos import Pos
from ctrlgen.controls.quoting import each_once
from ctrlgen.controls.span import Span
from ctrlgen.controls.tree import Tree
from ctrlgen.text.articles import article
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.meaning.facts import PRAISE

SURE = 0.8  # a field this likely costs nothing, so that fluency decides among faithful texts
OTHER_WORDS = 0.85  # what a paraphrase counts for, where the value's own words count for 1
MISPLACED = 0.65  # nats: enough to lose to another text, and too few to fail by
# Lengths, in the corpus's standard deviations. Too little room drops a fact; too much is padded.
SHORTER, SPREAD = 0.2, 0.5
UNHEARD_OF = 1e-4  # the share of texts below which a length stays rare, whatever the facts
SLIP = 0.01  # of a word's uses: the most that a misspelling of it has


class Facts(Control):
    """All these facts and no others: FIELD[VALUE], with commas between."""

    purpose = "Meaning"
    example = "name[Blue Heron], food[Thai], area[riverside]"
    partial = True
    say = 8.0

    def __init__(self, field: str | Mapping[str, str], value: str | None = None) -> None:
        """A field and its value, a mapping of several, or one string as on the command line."""
        self.pairs = pairs_of(field, value, "FIELD[VALUE], as in name[Blue Heron], food[Thai]")
        for name, wanted in self.pairs:
            if not any(map(str.isalnum, wanted)):
                raise InputError(f"{name} has no value. Give it one, or leave it out.")
        super().__init__(", ".join(f"{name}[{wanted}]" for name, wanted in self.pairs))

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        if "semantic" not in bundle.classifiers:
            return {"fields": ["any"]}
        fields = Fields(bundle)
        return {
            field: [*values[:3], "or any other"] if field in fields.open else values
            for field, values in fields.values.items()
        }

    def within(self, others: Sequence[Control], bundle: Bundle) -> Control:
        if "semantic" in bundle.classifiers:
            return self
        return OpenFacts(self, self.pairs, Brief.joined([other.brief() for other in others]))

    def brief(self) -> Brief:
        told = f"State these facts and no others: {self.value}."
        values = tuple(value for _, value in self.pairs)
        return Brief(facts=tuple(self.pairs), requirements=(told,), words=values)

    def setup(self, bundle: Bundle) -> None:
        self.model, self.fields = bundle.base or bundle, Fields(bundle)
        self.classifier = self.fields.classifier
        # It was calibrated on one field's term, and here every field has one.
        self.scale = bundle.classifier_scale("semantic") / len(self.fields.values)
        self.values = self.fields.resolve(self.pairs, as_typed=self.fields.open)
        self.typed = {f: value for f, value in self.values.items() if f in self.fields.open}
        # Words that the request itself may need, so neither bans nor stand-ins can have them.
        own = (token for value in self.values.values() for token in folded(value))
        self.spared = {*own, *map(str.casefold, bundle.named_words)}

        # Each field's value as the classifier will read it, unless it cannot.
        self.read = {f: self.values.get(f, "") for f in self.fields.values if f not in self.typed}
        known = {f: value for f in self.typed if (value := self._known(f, self.typed[f]))}
        self.read |= known
        self.phrases: dict[str, str | None] = dict.fromkeys(self.typed.values())
        self.unseen = {f: value for f, value in self.typed.items() if f not in known}
        for field in sorted(self.unseen, key=lambda f: len(self.fields.values[f])):
            if word := self._stand_in(field, self.unseen[field]):
                self.phrases[self.unseen[field]] = self.read[field] = word
        self.credit = self._credit().to(bundle.device)
        # The word ids that the denoiser sees for each open value.
        self.ids = {
            field: self.model.vocabulary.encode(tokenize(self.phrases[value] or value))
            for field, value in self.typed.items()
            if field in self.read
        }
        self.places = [
            Place.of(ids, *usual, self.model.vocabulary)
            for field, ids in self.ids.items()
            if (usual := self.fields.wording.neighbours.get(f"{field}:{self.read[field]}"))
        ]

    def _known(self, field: str, value: str) -> str | None:
        if all(token in self.model.vocabulary for token in tokenize(value)):
            return next((v for v in self.fields.values[field] if folded(v) == folded(value)), None)
        return None

    def _stand_in(self, field: str, value: str) -> str | None:
        """A value of one word, with the same article, that the corpus has beside such facts.

        One that always has a landmark would make the denoiser leave room for a landmark.
        """
        vocabulary, index = self.model.vocabulary, self.classifier.index
        others = [index[f"{f}:{v}"] for f, v in self.read.items()]
        company = self.classifier.lexicon[others].sum(0) + self.model.denoiser.log_unigram
        taken = self.spared | {word.casefold() for word in self.phrases.values() if word}
        words = [v for v in self.fields.values[field] if v in vocabulary]
        return max(
            (word for word in words if word.casefold() not in taken),
            key=lambda w: (article(w) == article(value), company[vocabulary.encode([w])].item()),
            default=None,
        )

    def _credit(self) -> Tensor:
        """The log of what each class counts for toward each field, (fields, classes)."""
        index = self.classifier.index
        credit = torch.full((len(self.read), len(index)), -torch.inf)
        for row, (field, value) in zip(credit, self.read.items(), strict=True):
            row[index[name := f"{field}:{value}"]] = 0
            if value and name + REWORDED in index and field not in self.fields.wording.quoted:
                row[index[name + REWORDED]] = math.log(OTHER_WORDS)
        return credit

    def constraint(self) -> Iterable[Automaton]:
        """A known name of several words is left to the model: guarding it doubles the states."""
        guarded = [
            value
            for field, value in self.typed.items()
            if field in self.unseen or " " not in value or value.split()[-1].islower()
        ]
        return [each_once(self.typed.values(), guarded)] if self.typed else []

    def layout(self) -> Layout:
        wording = self.fields.wording
        slots = (1 if self.phrases.get(v) else len(tokenize(v)) for v in self.values.values())
        usual = sum(slots) + sum(wording.room[field] for field in ["", *self.values])
        best, spread = usual - SHORTER * wording.spread, max(SPREAD * wording.spread, 1)
        # The corpus's own spread is divided out: it would stretch a short list, and praise pads it.
        shares = self.model.corpus.length_shares(self.model.max_length).clip(min=UNHEARD_OF)
        banned = {*self._giveaways(), *self._unasked()} - self.spared
        return Layout(
            favour=lambda length: math.exp(-(((length - best) / spread) ** 2) / 2) / shares[length],
            phrases=self.phrases,
            banned=frozenset({*banned, *self._slips(banned), *PRAISE} - self.spared),
        )

    def _giveaways(self) -> Iterator[str]:
        """Of every value's words, the rarest, and those that are usually written with a capital."""
        for phrase in self.fields.unambiguous:
            known = [word for word in phrase if self._share(word)]
            for word in known:
                capital = self._share(word, str.istitle) > USUALLY * self._share(word)
                if capital or word == min(known, key=self._share):
                    yield word

    def _slips(self, banned: Iterable[str]) -> Iterator[str]:
        """Far rarer words, one letter off. Denied "pub", a model writes the corpus's typo "put"."""
        for word in banned:
            most = SLIP * self._share(word)
            for i, cut, letter in product(range(len(word) + 1), (0, 1), ascii_lowercase):
                if 0 < self._share(slip := word[:i] + letter + word[i + cut :]) < most:
                    yield slip

    def _share(self, word: str, spelt: Callable[[str], bool] = bool) -> float:
        """Of the corpus's tokens, in any letter case that `spelt` accepts."""
        vocabulary = self.model.vocabulary
        ids = (i for i in vocabulary.spellings(word) if spelt(vocabulary[i]))
        return sum(math.exp(self.model.denoiser.log_unigram[i]) for i in ids)

    def _unasked(self) -> set[str]:
        """The values of one word, such as "high", that no field among the facts has."""
        words = {f: {v.casefold() for v in values} for f, values in self.fields.values.items()}
        asked = {word for field in self.values for word in words[field]}
        return {word for field in words for word in words[field] - asked if " " not in word}

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Facts):
            return "each is all that the text may say"
        joined = [phrase for phrase, word in self.phrases.items() if word and tokenize(phrase)[1:]]
        if joined and isinstance(other, Pos | Tree | Span | Like):
            return f"the model reads {joined[0]} as one word, so it cannot tag or parse it"
        return None

    def check(self, tokens: Sequence[str]) -> bool | None:
        """A text fails that quotes a value more often than was asked, or not where texts do."""
        asked = Counter(
            tuple(tokenize(value)) if field in self.typed else folded(value)
            for field, value in self.values.items()
        )
        found = self.fields.quoted_in(tokens, self.typed.values())
        closed = self.values.keys() - self.typed.keys()
        due = {folded(self.values[field]) for field in closed & {*self.fields.wording.quoted}}
        if not (found <= asked and due & self.fields.unambiguous.keys() <= found.keys()):
            return False
        # A word such as "high" may serve two fields, but not with the same word after it.
        pairs = Counter(pairwise(token.casefold() for token in tokens))
        return False if any(n > 1 and (a,) in asked for (a, _), n in pairs.items()) else None

    def log_prob(self, state: State) -> Tensor:
        """The meaning is charged to START, so that repair looks only at what can be pointed to."""
        by_field = (state.classify(self.classifier)[:, None] + self.credit).logsumexp(-1)
        meaning = (by_field - math.log(SURE)).clamp(max=0).sum(1, keepdim=True)
        return torch.cat([meaning, -MISPLACED * misplaced(state, self.places)[:, 1:]], 1)

    def hints(self, slots: int) -> Tensor:
        """An open value brings only its own words: what the corpus says of a name is no fact."""
        classes = {f: self.classifier.index[f"{f}:{value}"] for f, value in self.read.items()}
        hints = self.classifier.hints([i for f, i in classes.items() if f not in self.typed], 1)[0]
        for field, own in self.ids.items():
            hints[own] = self.classifier.hints([classes[field]], 1)[0, own]
        return hints.expand(slots, -1)
