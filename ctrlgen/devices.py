"""Where to compute, and in what precision."""

import ctypes
import os
import platform
from typing import Any

import torch

from ctrlgen.errors import InputError, quoted

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from <malloc.h>


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, after checking that it works. With no name, the best one available."""
    if name is None:
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"device {quoted(str(name))} is not available. Use cpu, or leave the device out."
        ) from error
    return probe.device


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 natively. Emulation is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and _uses_avx512("avx512_bf16")


def fast_dtype(device: torch.device) -> torch.dtype:
    """The fastest kind of float for a pretrained network."""
    slower = torch.float32 if device.type == "cpu" else torch.float16
    return torch.bfloat16 if has_fast_bfloat16(device) else slower


def has_fast_int8(device: torch.device) -> bool:
    """Whether torch multiplies int8 faster than float32. AVX2 alone makes it twice as fast."""
    kernels = {"onednn", "fbgemm"}.issubset(torch.backends.quantized.supported_engines)
    return device.type == "cpu" and _processor_has("avx2") and kernels


def has_vnni() -> bool:
    """Whether torch uses AVX-512's instructions for int8."""
    return _uses_avx512("vnni")


def _uses_avx512(extension: str) -> bool:
    """ATEN_CPU_CAPABILITY can hold torch to AVX2 on a processor that has more."""
    return _processor_has(extension) and torch.backends.cpu.get_cpu_capability() == "AVX512"


def _processor_has(instructions: str) -> bool:
    probe = getattr(torch.cpu, f"_is_{instructions}_supported", None)
    return probe is not None and bool(probe())


def fast_precision(device: torch.device) -> torch.autocast:
    """A context in which matrix products use bfloat16, if that is the faster way here."""
    return _autocast(device, has_fast_bfloat16(device))


def samples_in_bfloat16(device: torch.device) -> bool:
    """Not on a GPU, where its rounding varies with the batch's size enough to change a sample."""
    return device.type == "cpu" and has_fast_bfloat16(device)


def sampling_precision(device: torch.device) -> torch.autocast:
    """Like `fast_precision`, for results that must not depend on their batch."""
    return _autocast(device, samples_in_bfloat16(device))


def _autocast(device: torch.device, enabled: bool) -> torch.autocast:
    # No cache: a weight cast under `no_grad` must not be reused by a pass that needs gradients.
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks, for the rest of this process.

    By default it returns each one to the system, so every step page-faults on its tensors again.
    With a large vocabulary, on a virtual machine, that can take half of the step's time.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def keep_few_kernels() -> None:
    """Shrink oneDNN's two caches, which read their sizes when they are first used.

    Each keeps a kernel for the last 1,024 shapes, and sampling seldom has the same number of rows
    twice. These small, long-lived blocks fragment the heap, which wastes half a gigabyte.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")


def describe_machine(device: torch.device) -> str:
    """The hardware and settings to report beside a timing."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    native = "with" if has_fast_bfloat16(device) else "without"
    threads = f"{torch.get_num_threads()} thread{'s' * (torch.get_num_threads() > 1)}"
    return f"{platform.machine()} {device.type}, {threads}, {native} native bfloat16"


def make_accelerator(device: str | None = None) -> Any:
    """The `Accelerator` for this process, which may be one of several started by `torchrun`."""
    from accelerate import Accelerator, DistributedDataParallelKwargs  # only training needs it

    # Without `cpu=True`, several CPU processes would each train alone, and never synchronise.
    constant_buffers = DistributedDataParallelKwargs(broadcast_buffers=False)
    return Accelerator(cpu=pick_device(device).type == "cpu", kwargs_handlers=[constant_buffers])
