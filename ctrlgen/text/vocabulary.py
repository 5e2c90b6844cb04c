"""The words that a model can write."""

import copy
from collections import ChainMap, Counter
from collections.abc import Iterable, Sequence
from typing import Self

from ctrlgen.text.splitting import tokenize

SPECIALS = ("<pad>", "<unk>", "<start>", "<end>")
PAD, UNK, START, END = range(len(SPECIALS))


class Vocabulary:
    """Word ids: the four marks, then the words. A canvas reads START, words, END, PAD, PAD…"""

    def __init__(self, words: Iterable[str]) -> None:
        self._tokens = (*SPECIALS, *words)
        self.new_words: tuple[str, ...] = ()  # those that `extended` added
        self.base: Vocabulary = self  # without them
        self._ids: ChainMap[str, int] = ChainMap()
        self._by_folded: ChainMap[str, list[int]] = ChainMap()
        self._index(self.words, len(SPECIALS))

    def _index(self, words: Iterable[str], first: int) -> None:
        for i, word in enumerate(words, first):
            self._ids[word] = i
            self._by_folded[word.casefold()] = [*self.spellings(word), i]

    @property
    def words(self) -> tuple[str, ...]:
        return self._tokens[len(SPECIALS) :] + self.new_words

    def extended(self, words: Iterable[str]) -> Self:
        """With those of `words` that it lacks at its end. The rest is shared, not copied."""
        new = tuple(word for word in dict.fromkeys(words) if word not in self)
        view = copy.copy(self)
        view.new_words += new
        view._ids, view._by_folded = self._ids.new_child(), self._by_folded.new_child()
        view._index(new, len(self))
        return view

    @classmethod
    def build(cls, sentences: Iterable[Sequence[str]], min_count: int) -> Self:
        """The words seen at least `min_count` times, commonest first.

        A token that spaCy splits differently when it stands alone is left out: printing it could
        change a sentence's length.
        """
        counts = Counter(token for sentence in sentences for token in sentence)
        common = (word for word, count in counts.most_common() if count >= min_count)
        return cls(word for word in common if tokenize(word) == [word])

    def __len__(self) -> int:
        return len(self._tokens) + len(self.new_words)

    def __getitem__(self, i: int) -> str:
        return self._tokens[i] if i < len(self._tokens) else self.new_words[i - len(self._tokens)]

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def spellings(self, word: str) -> list[int]:
        """The ids of a word in every letter case."""
        return self._by_folded.get(word.casefold(), [])

    def uncased(self, ids: Iterable[int]) -> list[int]:
        """Ids that are equal for words that differ only in letter case."""
        return [min(self.spellings(self[i]) or [i]) for i in ids]

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """Ids, with UNK for words outside the vocabulary."""
        return [self._ids.get(word, UNK) for word in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The words of a canvas: what lies between its START and its first END or PAD."""
        tokens = []
        for i in ids:
            if i in (END, PAD):
                break
            if i != START:
                tokens.append(self[i])
        return tokens
