"""The masked baseline: the prompted one, held to regular expressions by llguidance."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import torch
from llguidance import LLMatcher, LLParserLimits, LLTokenizer
from llguidance.hf import from_tokenizer

from ctrlgen import CtrlgenError, InputError
from ctrlgen.eval.goals import Instruction
from ctrlgen.eval.methods.prompted import retrying
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.rows import Pieces, Rows
from ctrlgen.writers.writer import Writer

# Under its default limits, it gives up on two keywords with a count of characters.
LIMITS = LLParserLimits(step_lexer_fuel=20_000_000, max_lexer_states=2_000_000)


@dataclass
class MaskedRows:
    """A writer's rows, each with a matcher that rules out some of its next pieces."""

    rows: Rows
    matchers: Sequence[LLMatcher]

    def __post_init__(self) -> None:
        banned = torch.stack([*map(banned_by, self.matchers)])
        self.log_probs = self.rows.log_probs
        self.next_log_probs = self.rows.next_log_probs.masked_fill(banned, -torch.inf)

    def extend(self, parents: Sequence[int], pieces: Sequence[Pieces]) -> Self:
        matchers = [self.matchers[parent].deep_copy() for parent in parents]
        for matcher, added in zip(matchers, pieces, strict=True):
            matcher.consume_tokens([*added])
        return type(self)(self.rows.extend(parents, pieces), matchers)


def masked_drafts(writer: Writer, brief: Brief, asked: Instruction, seeds: list[int]) -> list[str]:
    """Drawn as the writer draws its own, from the pieces that the patterns allow.

    The likeliest come first, so that a draft which the mask cut short is the last choice.
    """
    if not isinstance(writer, LocalWriter):
        raise CtrlgenError("the masked baseline needs a local writer, for its logits.")
    matcher = matcher_for(writer, asked)
    masked = copy.copy(writer)
    vars(masked)["start"] = lambda request: MaskedRows(writer.start(request), [matcher])
    drafts = dict(masked.drafts(brief, seeds))
    return sorted(drafts, key=lambda t: -(drafts[t] or -math.inf) / (len(writer.encode(t)) + 1))


def matcher_for(writer: LocalWriter, asked: Instruction) -> LLMatcher:
    parts = [*map(_terminal, asked.matches), *(f"~{_terminal(p)}" for p in asked.avoids)]
    grammar = f"start: TEXT\nTEXT: {' & '.join(['/.+/', *parts])}"
    return LLMatcher(_pieces(writer), grammar, limits=LIMITS)


def banned_by(matcher: LLMatcher) -> torch.Tensor:
    """Whether each piece may not come next."""
    allowed = bytearray(matcher.compute_logit_bias())
    if error := matcher.get_error():
        raise InputError(f"llguidance failed: {error}")  # which counts as an empty answer
    return torch.frombuffer(allowed, dtype=torch.uint8) == 0


def _terminal(pattern: str) -> str:
    return "/" + pattern.replace("/", r"\/") + "/"


@cache
def _pieces(writer: LocalWriter) -> LLTokenizer:
    return from_tokenizer(
        writer.tokenizer, writer.network.config.get_text_config().vocab_size, writer.end_pieces
    )


MASKED = retrying("masked", masked_drafts)
