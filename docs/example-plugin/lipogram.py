import torch

from ctrlgen import Control, InputError


class Lipogram(Control):
    """No word holds this letter."""

    example = "e"

    def __init__(self, letter):
        if len(letter) != 1:
            raise InputError("give one letter, as in lipogram=e.")
        super().__init__(letter.lower())

    def setup(self, bundle):
        spoilt = [self.value in word.lower() for word in bundle.vocabulary.words]
        self.spoilt = torch.tensor([False] * 4 + spoilt, device=bundle.device)  # 4 marks come first

    def log_prob(self, state):
        return state.beliefs.masked_fill(self.spoilt, -1e4).logsumexp(-1)

    def hints(self, slots):
        return -12.0 * self.spoilt.expand(slots, -1)

    def check(self, tokens):
        return self.value not in "".join(tokens).lower()
