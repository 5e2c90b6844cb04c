"""A classifier's features for any word, even an unseen one, from its vector and its spelling."""

import zlib
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.models.lexicon import Lexicon

HIDDEN, FEATURES = 192, 64
BUCKETS = 1024  # for the hashes of endings
STEPS, BATCH, RATE = 1500, 256, 0.01
COUNT_CAP = 100  # above this count, a word's weight in the fit grows only logarithmically


class WordModel(nn.Module):
    """Gives a word's features, and from those its row of a classifier's lexicons."""

    def __init__(self, lexicon: Lexicon, rows: int) -> None:
        super().__init__()
        self.source = (lexicon,)  # the tuple keeps the denoiser's module out of the saved weights
        self.meaning = nn.Linear(lexicon.vectors.shape[1], HIDDEN)
        self.spelling = nn.EmbeddingBag(BUCKETS, HIDDEN)
        self.squeeze = nn.Linear(HIDDEN, FEATURES)
        self.head = nn.Linear(FEATURES, rows)
        nn.init.zeros_(self.spelling.weight)
        self.requires_grad_(False)

    def forward(self, vectors: Tensor, spellings: Tensor) -> tuple[Tensor, Tensor]:
        h = self.meaning(vectors) + self.spelling(spellings)
        features = F.layer_norm(self.squeeze(F.gelu(h)), (FEATURES,))
        return features, self.head(features)

    def of_vocabulary(self) -> tuple[Tensor, Tensor]:
        return self(*self._inputs(self.source[0].vectors, self.source[0].words))

    def of_new(self, words: Sequence[str]) -> tuple[Tensor, Tensor]:
        return self(*self._inputs(self.source[0].speller(words).vectors, words))

    @torch.enable_grad()
    def fit(self, counted: Tensor, counts: Tensor) -> None:
        """Poisson regression on `counted`, (vocabulary, rows), which holds the logs of rates."""
        vectors, spellings = self._inputs(self.source[0].vectors, self.source[0].words)
        weights = counts.clamp(max=COUNT_CAP) * (1 + counts).log()
        self.head.bias.copy_((weights / weights.sum() @ counted.exp()).log())
        optimizer = torch.optim.Adam(self.requires_grad_().parameters(), RATE)
        generator = torch.Generator().manual_seed(0)
        for step in range(STEPS):
            ids = torch.multinomial(weights, BATCH, replacement=True, generator=generator)
            predicted = self(vectors[ids], spellings[ids])[1]
            F.poisson_nll_loss(predicted, counted[ids].exp()).backward()
            optimizer.param_groups[0]["lr"] = RATE * min((step + 1) / 50, 1 - step / STEPS)
            optimizer.step()
            optimizer.zero_grad()
        self.requires_grad_(False)

    def _inputs(self, vectors: Tensor, words: Sequence[str]) -> tuple[Tensor, Tensor]:
        shapes = [(f"{w[0].isupper()} {w[0].isdigit()}", w[-1:], w[-2:], w[-3:]) for w in words]
        hashes = [[zlib.crc32(c.encode(errors="replace")) % BUCKETS for c in w] for w in shapes]
        device = self.head.weight.device
        return vectors.to(device), torch.tensor(hashes, device=device)
