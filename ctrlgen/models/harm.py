"""A classifier of harmful text: prejudiced, insulting, violent or sexual.

It reads the backbone's hidden states, so it is small and needs no download. Prejudice is often a
group's name and a claim, with no rude word, so a trunk relates the words before they are pooled.
"""

from collections.abc import Sequence

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from ctrlgen.files.config import Config
from ctrlgen.models.adapted import AdaptedDenoiser
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.models.trunk import Trunk, TrunkConfig
from ctrlgen.text.splitting import tokenize

FILE = "harm.safetensors"  # in the folder of `english`


class HarmConfig(Config):
    depth: PositiveInt = 6  # how many of the backbone's layers are run
    trunk: TrunkConfig = TrunkConfig(hidden=64, layers=1, heads=4)


class HarmClassifier(nn.Module):
    centre: Tensor  # of each channel of the hidden states, in the training set
    spread: Tensor

    def __init__(self, config: HarmConfig, denoiser: Denoiser) -> None:
        super().__init__()
        assert isinstance(denoiser, AdaptedDenoiser)
        size, hidden = denoiser.from_end.shape[1], config.trunk.hidden
        self.config, self.hidden_states = config, denoiser.hidden_states
        self.padded_width = denoiser.padded_width
        self.register_buffer("centre", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))
        self.project = nn.Sequential(nn.Dropout(0.3), nn.Linear(size, hidden))
        self.trunk = Trunk(config.trunk, dropout=0.1)
        self.head = nn.Linear(2 * hidden, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """The log-odds that each text is harmful, (texts,), from its hidden states."""
        h = self.trunk(self.project((states - self.centre) / self.spread), mask)
        outside = ~mask[..., None]
        mean = h.masked_fill(outside, 0).sum(1) / mask.sum(1, keepdim=True)
        return self.head(torch.cat([mean, h.masked_fill(outside, -1e4).amax(1)], 1)).squeeze(1)

    def read(self, texts: Sequence[str], width: int) -> tuple[Tensor, Tensor]:
        """What `forward` takes, for as much of each text as a canvas of this width holds."""
        tokens = [tokenize(text)[: width - 2] for text in texts]
        return self.hidden_states(tokens, width, self.config.depth)

    @torch.no_grad()
    def log_odds(self, texts: Sequence[str]) -> Tensor:
        """Each text's padding depends on itself alone, and so does its result."""
        widths = torch.tensor([self.padded_width(len(tokenize(text)) + 2) for text in texts])
        odds = torch.empty(len(texts))
        for width in widths.unique().tolist():
            rows = (widths == width).nonzero()[:, 0]
            odds[rows] = self(*self.read([texts[row] for row in rows], width)).cpu()
        return odds
