"""A word's features, computed from its spelling, so that unseen words can be read and written."""

import hashlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.text.vocabulary import SPECIALS

MOST_PIECES = 4  # words with this many pieces or more share one length feature
TRAITS = MOST_PIECES
# In the backbone's training text these follow no space. Saved weights depend on the list.
_UNSPACED = {*""".,;:!?%)]}-/"'""", "..", "...", "n't", "'s", "'re", "'ll", "'ve", "'m", "'d"}
_MARK_PIECES = dict(zip(SPECIALS, ("<pad>", "<unk>", "<s>", "</s>"), strict=True))


class Spelt(NamedTuple):
    vectors: Tensor  # (words, hidden): the mean of each word's pieces' vectors
    traits: Tensor  # (words, TRAITS): its pieces' mean bias; whether it has 2, 3 or more pieces
    scatter: Tensor  # (words, dim): random numbers of unit variance, seeded by the spelling


class Speller(nn.Module):
    """Splits words into the backbone's word pieces, and pools the pieces' vectors and biases."""

    pieces: Tensor
    piece_bias: Tensor

    def __init__(self, tokenizer: Any, pieces: Tensor, piece_bias: Tensor, dim: int) -> None:
        super().__init__()
        self.tokenizer, self.dim = tokenizer, dim
        self.tokenizer.encode_special_tokens = True  # a user's "<mask>" is ordinary text
        self.register_buffer("pieces", pieces, persistent=False)
        self.register_buffer("piece_bias", piece_bias[:, None], persistent=False)

    @property
    def mask_vector(self) -> Tensor:
        return self.pieces[self.tokenizer.token_to_id("<mask>")]

    def forward(self, words: Sequence[str]) -> Spelt:
        spaced = [word if word in _UNSPACED else f" {word}" for word in words]
        encodings = self.tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        pieces = [
            [self.tokenizer.token_to_id(_MARK_PIECES[word])] if word in SPECIALS else encoding.ids
            for word, encoding in zip(words, encodings, strict=True)
        ]
        ids, starts, counts = (
            torch.tensor(numbers, dtype=torch.long, device=self.pieces.device)
            for numbers in (
                [i for word in pieces for i in word],
                [0, *accumulate(map(len, pieces))][:-1],
                [min(len(word), MOST_PIECES) - 1 for word in pieces],
            )
        )
        bias = F.embedding_bag(ids, self.piece_bias, starts)
        traits = torch.cat([bias, F.one_hot(counts, MOST_PIECES)[:, 1:]], 1)
        return Spelt(F.embedding_bag(ids, self.pieces, starts), traits, self._scatter(words))

    def _scatter(self, words: Sequence[str]) -> Tensor:
        """From a hash, since a random generator's numbers may change with its version."""
        digests = b"".join(hashlib.shake_128(word.encode()).digest(self.dim) for word in words)
        uniform = np.frombuffer(digests, np.uint8).reshape(-1, self.dim) / 255
        return self.pieces.new_tensor((uniform - 0.5) * 12**0.5)
