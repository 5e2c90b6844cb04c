"""Teaching the denoiser to use hints: evidence that a slot's word is one of some class.

The classes need no labels. Each batch picks a few words at random, and every word leans toward
those that keep similar company. A model that has learnt to plan around such classes can take
any word-level evidence from a control, without having seen that control.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

NEIGHBOURS = 256  # company is counted among this many of the commonest words
SHARPNESS = 20.0
FLOOR = -12.0
HINTED_ROWS = 0.2


class RandomHints(nn.Module):
    company: Tensor
    popularity: Tensor

    def __init__(self, ids: Tensor, vocabulary_size: int) -> None:
        """`ids` are the training canvases."""
        super().__init__()
        left, right = ids[:, :-1].flatten(), ids[:, 1:].flatten()
        sides = []
        for word, neighbour in ((left, right), (right, left)):
            pair = word * NEIGHBOURS + neighbour.clamp(max=NEIGHBOURS - 1)
            counts = pair.bincount(minlength=vocabulary_size * NEIGHBOURS).view(-1, NEIGHBOURS)
            sides.append(F.normalize(counts**0.25, dim=1))
        self.register_buffer("company", F.normalize(torch.cat(sides, 1), dim=1), persistent=False)
        counts = ids.flatten().bincount(minlength=vocabulary_size).clamp(1, len(ids))
        self.register_buffer("popularity", counts**0.6, persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        """log p(class | w) for a class drawn from each slot's true word, or zeros."""
        count = min(int(torch.randint(6, 40, ())), len(self.company))
        anchors = self.company[torch.multinomial(self.popularity, count)]
        log_class = (SHARPNESS * self.company @ anchors.T).float().log_softmax(1).clamp(min=FLOOR)
        drawn = torch.multinomial(log_class[ids.flatten()].exp(), 1).view_as(ids)
        row = torch.rand(len(ids), 2, device=ids.device)
        coverage = (2 * row[:, 1:]).clamp(max=1) * (row[:, :1] < HINTED_ROWS)
        hinted = torch.rand(ids.shape, device=ids.device) < coverage
        return F.embedding(torch.where(hinted, drawn + 1, 0), F.pad(log_class.T, (0, 0, 1, 0)))
