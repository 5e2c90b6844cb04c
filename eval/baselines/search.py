"""Sampling and beam search, over anything that scores the next word."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from ctrlgen.text.vocabulary import END, PAD, START, UNK

LONGEST = 62


class Scorer(ABC):
    """A batch of texts being written. It keeps its own key/value caches."""

    @abstractmethod
    def step(self, words: Tensor) -> Tensor:
        """Read each row's last word (START at first), and give logits for the next."""

    @abstractmethod
    def select(self, rows: Tensor) -> None:
        """Go on with these rows only, in this order."""


def _next_log_probs(scorer: Scorer, words: Tensor, position: int) -> Tensor:
    logits = scorer.step(words).clone()
    logits[:, [PAD, UNK, START] + [END] * (position == 0)] = -torch.inf
    return logits.log_softmax(-1)


@torch.no_grad()
def sample(
    scorer: Scorer, rows: int, seed: int, top_k: int | None = None, temperature: float = 1.0
) -> tuple[list[list[int]], list[float]]:
    """Word ids, and each text's mean log-probability a token."""
    generator = torch.Generator().manual_seed(seed)
    texts, totals = torch.full((rows, LONGEST), END), torch.zeros(rows)
    alive, words = torch.arange(rows), torch.full((rows,), START)
    for position in range(LONGEST):
        log_probs = _next_log_probs(scorer, words, position)
        best, choices = log_probs.topk(min(top_k or 10**9, log_probs.shape[1]))
        drawn = torch.multinomial((best / temperature).softmax(-1), 1, generator=generator)
        texts[alive, position] = words = choices.gather(1, drawn).squeeze(1)
        totals[alive] += best.gather(1, drawn).squeeze(1)
        if not len(going := (words != END).nonzero().squeeze(1)):
            break
        alive, words = alive[going], words[going]
        scorer.select(going)
    return texts.tolist(), (totals / ((texts != END).sum(1) + 1)).tolist()


@torch.no_grad()
def beam_search(scorer: Scorer, rows: int, width: int = 4) -> list[list[int]]:
    """For each row, the finished beam with the best log-probability a token."""
    scorer.select(torch.arange(rows).repeat_interleave(width))
    texts = torch.full((rows * width, 1), START)
    totals = torch.tensor([0.0] + [-torch.inf] * (width - 1)).repeat(rows)
    for position in range(LONGEST):
        log_probs = _next_log_probs(scorer, texts[:, -1], position)
        ended = texts[:, -1] == END
        log_probs[ended] = -torch.inf
        log_probs[ended, END] = 0
        best, choices = (totals[:, None] + log_probs).view(rows, -1).topk(width)
        beams = (choices // log_probs.shape[1] + width * torch.arange(rows)[:, None]).flatten()
        texts = torch.cat([texts[beams], (choices % log_probs.shape[1]).view(-1, 1)], 1)
        totals = best.flatten()
        if (texts[:, -1] == END).all():
            break
        scorer.select(beams)
    winners = (totals / (texts != END).sum(1)).view(rows, width).argmax(1)
    return texts[winners + width * torch.arange(rows)].tolist()
