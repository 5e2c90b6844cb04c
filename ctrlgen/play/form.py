"""Reading the numbers typed into the form. The messages use the boxes' labels."""

from ctrlgen.errors import InputError, quoted
from ctrlgen.lm import fresh_seed

MOST_SAMPLES = 10
MOST_DIGITS = 100


def read_samples(typed: str) -> int:
    n = _whole_number(typed)
    if n is None or not 1 <= n <= MOST_SAMPLES:
        raise InputError(
            f"Samples must be a whole number from 1 to {MOST_SAMPLES}, not {quoted(typed)}. "
            "For more, use `ctrlgen generate -n`."
        )
    return n


def read_seed(typed: str) -> int:
    """An empty box gives a new seed."""
    seed = _whole_number(typed) if typed.strip() else fresh_seed()
    if seed is None:
        raise InputError(
            f"Seed must be a whole number from 0 up, not {quoted(typed)}. "
            "Leave it empty for a new one each time."
        )
    return seed


def _whole_number(typed: str) -> int | None:
    digits = typed.strip()
    return int(digits) if digits.isdecimal() and len(digits) <= MOST_DIGITS else None
