"""The symbols that a request's texts are made of: the model's words, and the user's own pieces."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

from ctrlgen.automata.runs import Run
from ctrlgen.text.pieces import Piece, cut, joined, literal, plain, with_uncounted_stop
from ctrlgen.text.splitting import normalize, tokenize
from ctrlgen.text.tokens import detokenize
from ctrlgen.text.vocabulary import SPECIALS, UNK, Vocabulary


@dataclass(frozen=True, eq=False)
class Alphabet:
    """A symbol is an integer: a word id, or the vocabulary's size plus an index into `typed`.

    A typed piece is a token of the user's own text, with its exact characters and spacing.
    """

    vocabulary: Vocabulary
    typed: tuple[Piece, ...]
    drawable: int  # so many of the typed pieces may be drawn; the rest can only be kept by an edit
    stand_ins: Mapping[int, Piece]  # phrases that are printed in place of these words
    by_pieces: bool  # printed by `joined`; or else by `detokenize`, which also pairs up quotes

    @classmethod
    def of(
        cls,
        vocabulary: Vocabulary,
        given: Iterable[Piece],
        phrases: Mapping[str, str | None],
        reads_characters: bool = False,
    ) -> Self:
        """With a template's `given` pieces, and those of `phrases`, as a `Layout` has them."""
        typed, stand_ins = list(given), {}
        for phrase, word in phrases.items():
            if word:
                piece = Piece(phrase, tuple(tokenize(phrase)), typed=True)
                stand_ins[vocabulary.encode([word])[0]] = piece
            for chunk in () if word else phrase.split():
                typed += _spellings(chunk, vocabulary)
        pieces = tuple(dict.fromkeys(typed))
        by_pieces = reads_characters or bool(pieces or stand_ins)
        return cls(vocabulary, pieces, len(pieces), stand_ins, by_pieces)

    def with_texts(self, texts: Iterable[str]) -> Self:
        """With the pieces of texts that are to be edited. Any of them may come to open the text."""
        pieces = [piece for text in texts for piece in cut(text)]
        recased = (_recased(piece, capital) for piece in pieces for capital in (True, False))
        typed = tuple(dict.fromkeys([*self.typed, *pieces, *recased]))
        return replace(self, typed=typed, by_pieces=True) if pieces else self

    def spell(self, text: str) -> list[int]:
        """The symbols of one of those texts."""
        pieces = cut(text)
        symbols = self.symbols(pieces)
        for word, phrase in sorted(self.stand_ins.items(), key=lambda item: -len(item[1].text)):
            run = [piece.text for piece in cut(phrase.text)]
            for i in range(len(symbols)):
                if [self[symbol].text for symbol in symbols[i : i + len(run)]] == run:
                    symbols[i : i + len(run)] = [word]
        return symbols

    def recased(self, symbol: int, capital: bool) -> int:
        """The symbol for the same word with or without a capital, or `symbol` if there is none.

        A word loses its capital only if its commonest spelling has none, so names keep theirs.
        """
        piece, vocabulary = _recased(self[symbol], capital), self.vocabulary
        commonest = [vocabulary[i] for i in vocabulary.spellings(piece.text)[:1]]
        if symbol in self.stand_ins or not (capital or commonest == [piece.text]):
            return symbol
        if piece in self.typed:
            return self.symbols([piece])[0]
        return (
            vocabulary.encode([piece.text])[0]
            if piece == plain(piece.text) and piece.text in vocabulary
            else symbol
        )

    def __len__(self) -> int:
        return len(self.vocabulary) + len(self.typed)

    def runs(self) -> tuple[Run, Run]:
        """Every symbol's piece, from the first word on: the model's, and then the request's own."""
        known = len(self.vocabulary) - len(self.vocabulary.new_words)
        stand_ins = tuple(item for item in self.stand_ins.items() if item[0] < known)
        own = Run([self[symbol] for symbol in range(known, len(self))])
        return _model_run(self.vocabulary.base, stand_ins), own

    def __getitem__(self, symbol: int) -> Piece:
        if symbol >= len(self.vocabulary):
            return self.typed[symbol - len(self.vocabulary)]
        return self.stand_ins.get(symbol) or plain(self.vocabulary[symbol])

    def symbols(self, typed: Iterable[Piece]) -> list[int]:
        return [len(self.vocabulary) + self.typed.index(piece) for piece in typed]

    @cached_property
    def read_as(self) -> list[int]:
        """The word that the model reads in place of each typed piece."""
        words = [normalize(piece.text) for piece in self.typed]
        spelt = zip(
            self.vocabulary.encode(words), map(self.vocabulary.spellings, words), strict=True
        )
        return [others[0] if exact == UNK and others else exact for exact, others in spelt]

    def read(self, text: Sequence[int]) -> list[int]:
        """Word ids for the model. OPEN slots stay open."""
        words = len(self.vocabulary)
        return [symbol if symbol < words else self.read_as[symbol - words] for symbol in text]

    def print(self, text: Sequence[int]) -> str:
        if self.by_pieces:
            return joined(map(self.__getitem__, text))
        return detokenize(self.vocabulary.decode(text))


@lru_cache(maxsize=8)
def _model_run(vocabulary: Vocabulary, stand_ins: tuple[tuple[int, Piece], ...]) -> Run:
    pieces = list(map(plain, vocabulary.words))
    for word, piece in stand_ins:
        pieces[word - len(SPECIALS)] = piece
    return Run(pieces)


def _recased(piece: Piece, capital: bool) -> Piece:
    """Only a plain word changes: "iPhone" and "5km" stay as they are."""
    if piece.continues or not (piece.text.isalpha() and piece.text[1:] == piece.text[1:].lower()):
        return piece
    text = piece.text.capitalize() if capital else piece.text.lower()
    return piece._replace(text=text, tokens=(normalize(text),) if piece.tokens else ())


def _spellings(chunk: str, vocabulary: Vocabulary) -> list[Piece]:
    """The typed pieces that it takes to write this stretch without spaces."""
    pieces = literal(chunk)
    if chunk in ('"', "'", "“", "”", "‘", "’"):
        return [pieces[0]._replace(before=""), pieces[0]._replace(after="")]
    if chunk[-1] != "." != tokenize(f"{chunk}.")[-1]:  # "AT&T." is one token, with its full stop
        pieces += with_uncounted_stop(pieces)
    return [] if chunk in vocabulary and chunk.isalnum() else pieces
