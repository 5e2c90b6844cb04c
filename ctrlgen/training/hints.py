"""Teaching the denoiser to use hints: evidence that a slot's word is one of some class.

The classes need no labels. Each batch picks a few words at random, and every word is assigned
softly to those that occur in similar contexts. A model that has learnt to plan around such classes
can take any word-level evidence from a control, without having seen that control.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.text.vocabulary import UNK
from ctrlgen.training.batches import Canvases

NEIGHBOURS = 256  # co-occurrence is counted with this many of the commonest words
SHARPNESS = 20.0
FLOOR = -12.0
HINTED_ROWS = 0.2


class RandomHints(nn.Module):
    company: Tensor
    popularity: Tensor

    def __init__(self, canvases: Canvases, size: int) -> None:
        """Ids from `size` on count as unknown."""
        super().__init__()
        pairs = torch.zeros(2, size * NEIGHBOURS)
        for ids in canvases.chunks():
            ids = ids.masked_fill(ids >= size, UNK)
            left, right = ids[:, :-1].flatten(), ids[:, 1:].flatten()
            for side, word, neighbour in zip(pairs, (left, right), (right, left), strict=True):
                pair = word * NEIGHBOURS + neighbour.clamp(max=NEIGHBOURS - 1)
                side.index_add_(0, pair, torch.ones(len(pair)))
        sides = [F.normalize(side.view(size, -1) ** 0.25, dim=1) for side in pairs]
        self.register_buffer("company", F.normalize(torch.cat(sides, 1), dim=1), persistent=False)
        counts = canvases.counts()[:size].clamp(1, len(canvases.lengths))
        self.register_buffer("popularity", counts**0.6, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        """log p(class | w) for a class drawn from each slot's true word, or zeros."""
        count = min(int(torch.randint(6, 40, ())), len(self.company))
        anchors = self.company[torch.multinomial(self.popularity, count)]
        log_class = (SHARPNESS * (self.company @ anchors.T)).float().log_softmax(1).clamp(min=FLOOR)
        drawn = torch.multinomial(log_class[ids.flatten()].exp(), 1).view_as(ids)
        row = torch.rand(len(ids), 2, device=ids.device)
        coverage = (2 * row[:, 1:]).clamp(max=1) * (row[:, :1] < HINTED_ROWS)
        hinted = torch.rand(ids.shape, device=ids.device) < coverage
        return F.embedding(torch.where(hinted, drawn + 1, 0), F.pad(log_class.T, (0, 0, 1, 0)))
