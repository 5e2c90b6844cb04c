"""What the paper's configuration would cost, and where a sampler's time goes."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.profiler import profile
from torch.utils._python_dispatch import TorchDispatchMode

from ctrlgen.eval.bench.timing import timed
from ctrlgen.models.denoiser import Latents
from ctrlgen.models.paper import PaperConfig, PaperDenoiser
from ctrlgen.sampling.diffusion import UNGUIDED_SHARE
from ctrlgen.sampling.settings import resolve

PAPER_ROWS = 10  # enough to reach the full matrix rate; its cost is linear in rows from there
PAPER_WORDS = 821
# Each matrix product, and the place of its left operand among its arguments.
_PRODUCTS = {
    "aten::mm": 0,
    "aten::bmm": 0,
    "aten::addmm": 1,
    "aten::baddbmm": 1,
    "onednn::qlinear_pointwise": 0,
}


@dataclass
class Profile:
    rate_share: float  # the sampler's matrix operations a second, over the machine's peak
    time_shares: dict[str, float]


def paper_seconds(device: torch.device, n: int, config: PaperConfig | None = None) -> float:
    """`n` guided samples at the published size, extrapolated from a few steps on random weights.

    The classifier is a second BERT-base, and only its input's gradient is computed.
    """
    config = config or PaperConfig()
    network = PaperDenoiser(config, PAPER_WORDS).eval().requires_grad_(False).to(device)
    x = torch.randn(PAPER_ROWS, config.slots, config.dim, device=device)
    t = torch.ones(x.shape[:2], dtype=torch.long, device=device)

    def denoise() -> None:
        network(Latents(x, t, t > 0))

    def guide() -> None:
        moved = x.clone().requires_grad_()
        torch.autograd.grad(network.regress(moved, t[:, :1]).sum(), moved)

    guide()
    settings = resolve("paper", {}, network, {"gradient"})
    guidance = (1 - UNGUIDED_SHARE) * settings.guidance_steps * timed(guide, device, 3).median
    return settings.steps * (timed(denoise, device, 3).median + guidance) * n / PAPER_ROWS


class _Operations(TorchDispatchMode):
    """Counts the arithmetic of matrix products.

    The profiler can too, but then it records shapes, which slows every large allocation.
    """

    count = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **kwargs or {})
        if op.name() in _PRODUCTS:
            self.count += 2 * result.numel() * args[_PRODUCTS[op.name()]].shape[-1]
        return result


def profile_of(work: Callable[[], Any], seconds: float, matmul_rate: float) -> Profile:
    """`seconds` is what `work` takes without the profiler."""
    with _Operations() as operations:
        work()
    with profile() as recorded:
        start = time.perf_counter()
        work()
        total = time.perf_counter() - start
    spent: Counter[str] = Counter()
    for event in recorded.events():
        if event.name.startswith(("aten::", "onednn::")):
            spent[_kind(event.name)] += event.self_cpu_time_total
    shares = {kind: micros / 1e6 / total for kind, micros in spent.most_common()}
    return Profile(
        rate_share=operations.count / seconds / matmul_rate,
        time_shares=shares | {"Python and dispatch": 1 - sum(shares.values())},
    )


def _kind(operation: str) -> str:
    if operation in _PRODUCTS:
        return "matrix products"
    return "softmaxes" if "softmax" in operation else "other tensor operations"


def matmul_rate(device: torch.device) -> float:
    """Float32 operations a second in a large matrix product: the most that code can reach."""
    a = torch.randn(2048, 2048, device=device)
    a @ a
    return 2 * len(a) ** 3 / timed(lambda: a @ a, device, 5).low
