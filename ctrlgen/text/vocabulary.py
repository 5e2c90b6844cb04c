"""The closed set of words that a model can write."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from ctrlgen.text.tokens import tokenize

MARKS = ("<pad>", "<unk>", "<start>", "<end>")
PAD, UNK, START, END = range(len(MARKS))


class Vocabulary:
    """Word ids: the four marks, then the words. A canvas reads START, words, END, PAD, PAD…"""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = tuple(words)
        self._tokens = MARKS + self.words
        self._ids = {word: i for i, word in enumerate(self.words, len(MARKS))}
        self._by_folded: dict[str, list[int]] = {}
        for word, i in self._ids.items():
            self._by_folded.setdefault(word.casefold(), []).append(i)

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
        return len(self._tokens)

    def __getitem__(self, i: int) -> str:
        return self._tokens[i]

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def spellings(self, word: str) -> list[int]:
        """The ids of a word in every letter case."""
        return self._by_folded.get(word.casefold(), [])

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """Ids, with UNK for words outside the vocabulary."""
        return [self._ids.get(token, UNK) for token in tokens]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The words of a canvas: what lies between its START and its first END or PAD."""
        tokens = []
        for i in ids:
            if i in (END, PAD):
                break
            if i != START:
                tokens.append(self._tokens[i])
        return tokens
