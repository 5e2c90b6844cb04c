"""pos=DET,NUM,*,VERB,...: one universal part-of-speech tag a token.

    log p(tags | x) = Σ_i log p(tag_i | x)        under a tagger that reads noisy latents

`*` is any tag. A closing `...` leaves the rest free; without it, the list fixes the length.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

import torch
from torch import Tensor

from ctrlgen import Bundle, Control, InputError, Layout, State
from ctrlgen.classifiers.tagger import NO_WORD, Tagger
from ctrlgen.classifiers.upos import TAGS, universal_tag

ANY, REST = "*", "..."


class Pos(Control):
    """One part-of-speech tag a token; * is any tag, and a closing ... frees the rest."""

    purpose = "Syntax"
    example = "DET,NOUN,*,VERB,..."

    def __init__(self, tags: str | Sequence[str]) -> None:
        """Tags as a list, or as one string with commas or spaces between them."""
        names = (
            split_tags(tags) if isinstance(tags, str) else [n for t in tags for n in split_tags(t)]
        )
        self.open_ended = names[-1:] == [REST]
        names = names[:-1] if self.open_ended else names
        if not names:
            raise InputError("give at least one tag, as in pos=DET,NOUN,...")
        if REST in names:
            raise InputError("... can only close the list. Use one * for each free token.")
        self.tags = [name if name == ANY else universal_tag(name) for name in names]
        super().__init__(",".join(self.tags + [REST] * self.open_ended))

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        return {"tags": [tag for tag in Tagger.load(bundle, "pos").config.classes if tag in TAGS]}

    def setup(self, bundle: Bundle) -> None:
        self.tagger = Tagger.load(bundle, "pos")
        self.scale = bundle.classifier_scale("pos")
        index = self.tagger.index
        # allowed[slot, class]: whether that class at that slot meets the control.
        slots = max(bundle.max_length, len(self.tags)) + 2
        self.allowed = torch.ones(slots, len(index), dtype=torch.bool, device=bundle.device)
        for slot, tag in enumerate(self.tags, 1):
            self.allowed[slot, index[NO_WORD]] = False
            if tag != ANY:
                if tag not in index:
                    raise InputError(f"no word of this model's corpus is {tag}. Use another tag.")
                self._require(slot, tag)
        if not self.open_ended:
            self._require(slice(len(self.tags) + 1, None), NO_WORD)

    def _require(self, slots: int | slice, tag: str) -> None:
        self.allowed[slots] = False
        self.allowed[slots, self.tagger.index[tag]] = True

    def layout(self) -> Layout:
        return Layout(len(self.tags), None if self.open_ended else len(self.tags))

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Pos):
            for i, (mine, theirs) in enumerate(zip(self.tags, other.tags, strict=False), 1):
                if mine != theirs and ANY not in (mine, theirs):
                    return f"token {i} cannot be both {mine} and {theirs}"
        return None

    def log_prob(self, state: State) -> Tensor:
        log_probs = state.classify(self.tagger).log_softmax(-1)
        allowed = self.allowed[: log_probs.shape[1]]
        return log_probs.masked_fill(~allowed, -torch.inf).logsumexp(-1) * ~allowed.all(-1)

    def marks(self) -> Mapping[int, str]:
        return dict(enumerate(self.tags, 1))

    def hints(self, slots: int) -> Tensor:
        return (self.allowed[:slots].float() @ self.tagger.by_word("lexicon").exp()).log()


def split_tags(text: str) -> list[str]:
    """A comma is also a Penn tag: where spaces part the tags, or between two commas that do."""
    names = re.findall(r"\.\.\.|,|(?:(?!\.\.\.)[^\s,])+", text.replace("…", REST))
    spaced = any("," not in pair and REST not in pair for pair in pairwise(names))
    if names == [","] or (spaced and not re.search(r"\S,|,\S", text)):
        return names
    tags: list[str] = []
    for commas, run in ((commas, [*run]) for commas, run in groupby(names, ",".__eq__)):
        if commas and len(run) % 2 == 0:
            raise InputError(
                "two commas stand together. Write PUNCT for a comma, or * for any tag."
            )
        tags += run[1::2] if commas else run
    return tags
