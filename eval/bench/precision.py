"""Sampling as a machine would that has neither int8 nor bfloat16 instructions."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from ctrlgen import Bundle
from ctrlgen.devices import has_fast_bfloat16, has_fast_int8
from ctrlgen.models.adapted import AdaptedDenoiser


def fast_formats(bundle: Bundle) -> list[str]:
    """Those that this model samples in, on this machine."""
    int8 = isinstance(bundle.denoiser, AdaptedDenoiser) and has_fast_int8(bundle.device)
    return ["int8"] * int8 + ["bfloat16"] * has_fast_bfloat16(bundle.device)


@contextmanager
def float32(bundle: Bundle) -> Iterator[None]:
    bundle.denoiser.prepare_to_sample(False)
    try:
        with patch("ctrlgen.devices.has_fast_bfloat16", return_value=False):
            yield
    finally:
        bundle.denoiser.prepare_to_sample(has_fast_int8(bundle.device))
