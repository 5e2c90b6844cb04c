"""like=The old dog slept by the fire.: other words in this sentence's shape.

The model's own classifiers read the sentence's tags and tree, which then act as `pos` and `tree`.
"""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

from ctrlgen import Bundle, Control, InputError, Layout, State
from ctrlgen.classifiers.parser import ChartParser
from ctrlgen.classifiers.tagger import Tagger
from ctrlgen.controls.pos import Pos
from ctrlgen.controls.tree import Tree
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, START

CONTENT = ("NOUN", "PROPN", "VERB", "ADJ")  # words with these tags are not used again


class Like(Control):
    """A sentence whose shape to keep, in other words."""

    purpose = "Syntax"
    example = "The old dog slept by the fire."

    def __init__(self, sentence: str) -> None:
        super().__init__(" ".join(sentence.split()))
        self.tokens = tokenize(sentence)
        if not self.tokens:
            raise InputError(f"give a sentence, as in like={self.example}")

    def new_words(self) -> Iterable[str]:
        return self.tokens

    def setup(self, bundle: Bundle) -> None:
        if len(self.tokens) > bundle.max_length:
            raise InputError(f"this model reads at most {bundle.max_length} tokens. Give less.")
        tagger, parser = Tagger.load(bundle, "pos"), ChartParser.load(bundle, "parser")
        ids = torch.tensor([[START, *bundle.vocabulary.encode(self.tokens), END]]).to(bundle.device)
        with torch.no_grad():
            state = State.clean(bundle.denoiser, ids, ids >= 0)
            self.pos = Pos(tagger.tags_of(state.classify(tagger)[0]))
            self.tree = Tree(parser.chart_of(state.classify(parser)))
        self.pos.setup(bundle)
        self.tree.setup(bundle)
        self.scale = self.pos.scale

    def layout(self) -> Layout:
        tagged = zip(self.tokens, self.pos.tags, strict=True)
        content = frozenset(token for token, tag in tagged if tag in CONTENT and token.isalpha())
        return Layout(len(self.tokens), len(self.tokens), banned=content)

    def log_prob(self, state: State) -> Tensor:
        return self.pos.log_prob(state) + self.tree.say / self.say * self.tree.log_prob(state)

    def hints(self, slots: int) -> Tensor:
        return self.pos.hints(slots) + self.tree.hints(slots) / 2  # much of it repeats the tags

    def marks(self) -> Mapping[int, str]:
        return self.pos.marks()
