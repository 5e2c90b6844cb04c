"""The input layer of the small networks: from latents to a posterior over each slot's word.

Given its own slot alone, a word's log-likelihood is known in closed form,

    log p(x_t | w) = -|x_t - alpha_t e_w|² / (2 sigma_t²) + const,

so no network has to learn it, and all of a network's capacity can go to the context.
"""

import torch
from torch import Tensor, nn

from ctrlgen.models.denoiser import Latents, belief
from ctrlgen.models.schedule import Schedule

MIN_VARIANCE = 0.15  # keeps nearly clean slots soft enough to carry a gradient
LEVEL_FEATURES = 16


def word_evidence(latents: Latents, table: Tensor, schedule: Schedule) -> Tensor:
    """log p(x_t | w) up to a constant, (batch, slots, vocabulary)."""
    alpha = schedule.alpha(latents.t)
    # The square is expanded into one matrix product, for which bfloat16 is not precise enough.
    with torch.autocast(table.device.type, enabled=False):
        slots = torch.cat([latents.x, -alpha / 2], -1) * _gain(alpha)
        return slots @ torch.cat([table, table.square().sum(-1, keepdim=True)], -1).T


def evidence_of_move(move: Latents, table: Tensor, schedule: Schedule) -> Tensor:
    """How `word_evidence` changes when `move.x` is added to the latents."""
    return (move.x * _gain(schedule.alpha(move.t))) @ table.T


def _gain(alpha: Tensor) -> Tensor:
    return alpha / (1 - alpha**2).clamp(min=MIN_VARIANCE)


def log_frequencies(counts: Tensor) -> Tensor:
    return (counts + 1).log().log_softmax(0)


def level_features(sigma: Tensor) -> Tensor:
    return torch.cos(sigma**2 * torch.pi * torch.arange(LEVEL_FEATURES, device=sigma.device))


class Reader(nn.Module):
    """Turns word evidence, noise levels and positions into a trunk's input."""

    log_unigram: Tensor

    def __init__(
        self, vocabulary_size: int, slots: int, hidden: int, rank: int | None = None
    ) -> None:
        """With a `rank`, word vectors have that size, and are projected up to `hidden`."""
        super().__init__()
        self.register_buffer("log_unigram", torch.zeros(vocabulary_size))
        self.words = nn.Parameter(torch.randn(vocabulary_size, rank or hidden) * 0.5)
        self.lift = nn.Linear(rank, hidden) if rank else nn.Identity()
        self.level = nn.Linear(LEVEL_FEATURES, hidden)
        self.from_start = nn.Parameter(torch.randn(slots, hidden) * 0.1)
        self.from_end = nn.Parameter(torch.randn(slots, hidden) * 0.1)

    def set_prior(self, counts: Tensor) -> None:
        self.log_unigram.copy_(log_frequencies(counts))

    def take_words_from_outside(self, log_unigram: Tensor) -> None:
        """Make the word vectors a buffer that the caller fills. It is not trained or saved."""
        words = torch.zeros_like(self.words)
        del self.words
        self.register_buffer("words", words, persistent=False)
        self.register_buffer("log_unigram", log_unigram.clone(), persistent=False)

    def expect(self, evidence: Tensor, new: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """Each slot's expected word vector. `new` has new words' vectors and log-frequencies."""
        vectors: Tensor = torch.cat([self.words, new[0]]) if new else self.words
        log_unigram = torch.cat([self.log_unigram, new[1]]) if new else self.log_unigram
        return belief(evidence + log_unigram) @ vectors

    def forward(self, words: Tensor, sigma: Tensor, mask: Tensor) -> Tensor:
        """`words` is the result of `expect`."""
        slot = torch.arange(mask.shape[1], device=mask.device)
        slots_left = (mask.sum(1, keepdim=True) - 1 - slot).clamp(min=0)
        place = self.from_start[: len(slot)] + nn.functional.embedding(slots_left, self.from_end)
        return self.lift(words) + self.level(level_features(sigma)) + place
