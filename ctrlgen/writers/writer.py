"""What every writer does: it drafts texts for a request."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ctrlgen.errors import CtrlgenError
from ctrlgen.writers.brief import Brief


class WriterError(CtrlgenError):
    """A writer or an entailment model that cannot be loaded or reached, or that gave no answer."""


class Draft(NamedTuple):
    text: str
    log_prob: float | None = None  # of the reply that it came from, where the writer can tell


class Writer(ABC):
    """An instruction-following model. A `LocalWriter` also scores texts, and decodes by steps."""

    name: str

    @abstractmethod
    def drafts(self, brief: Brief, seeds: Sequence[int]) -> list[Draft]:
        """One cleaned draft for each seed, with no text where the reply held no finished one.

        A seed is from 0 to 2**63 - 1. Drafts may repeat, and need not meet the requirements.
        """
