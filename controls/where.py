"""Where(function): a control from any Python function of the text."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ctrlgen import Bundle, Control
from ctrlgen.text.tokens import text_of


class Where(Control):
    """The function gives a bool, which is then the verdict, or a log-probability."""

    def __init__(self, function: Callable[[str], bool | float]) -> None:
        super().__init__(getattr(function, "__name__", type(function).__name__))
        self.function = function

    def setup(self, bundle: Bundle) -> None:
        self.function = lru_cache(maxsize=256)(self.function)  # both methods ask about each text

    def score(self, texts: Sequence[str]) -> list[float]:
        answers = map(self.function, texts)
        return [(0 if a else -math.inf) if _is_verdict(a) else float(a) for a in answers]

    def check(self, tokens: Sequence[str]) -> bool | None:
        answer = self.function(text_of(tokens))
        return bool(answer) if _is_verdict(answer) else None


def _is_verdict(answer: object) -> bool:
    """What `re.search` gives is one too."""
    return isinstance(answer, bool | np.bool_) or not hasattr(answer, "__float__")
