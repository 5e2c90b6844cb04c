"""Sharing samples among the processes that `torchrun` started."""

from collections.abc import Sequence

import torch

from ctrlgen.devices import make_accelerator
from ctrlgen.sampling.filter import Maker
from ctrlgen.sampling.sample import Sample
from ctrlgen.sampling.search import Draw


def shared_seed(seed: int, device: torch.device) -> int:
    """The first process's seed, since each may have drawn its own."""
    from accelerate.utils import broadcast_object_list

    make_accelerator(str(device))
    return broadcast_object_list([seed])[0]


def sample_together(make: Maker, device: torch.device, draws: Sequence[Draw]) -> list[Sample]:
    """Each process makes its share, and all of them get every sample, in order."""
    from accelerate.utils import gather_object

    accelerator = make_accelerator(str(device))
    rank, ranks = accelerator.process_index, accelerator.num_processes
    share = draws[rank * len(draws) // ranks : (rank + 1) * len(draws) // ranks]
    return gather_object(list(make(share)))
