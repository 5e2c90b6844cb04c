"""A chat model of transformers as the writer."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any, Self

import torch
from torch import Tensor

from ctrlgen.devices import has_fast_bfloat16
from ctrlgen.errors import InputError
from ctrlgen.writers.cleaning import clean_reply
from ctrlgen.writers.int8 import can_quantise, quantise
from ctrlgen.writers.pretrained import load_pretrained
from ctrlgen.writers.request import WriterRequest, escape_markers, messages
from ctrlgen.writers.rows import Rows, empty_rows
from ctrlgen.writers.writer import Writer, WriterError

MIN_P = 0.05  # a piece is never drawn if it is less than this share as likely as the likeliest
DRAFTS_AT_ONCE = 32
PIECES_AT_ONCE = 256  # of texts to score. Each takes a row of logits.


class LocalWriter(Writer):
    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        if not tokenizer.chat_template:
            raise WriterError(f"{name} is not a chat model: its tokenizer has no chat template.")
        self.name, self.tokenizer, self.network = name, tokenizer, network
        added = {i: t.content for i, t in tokenizer.added_tokens_decoder.items()}
        self._markers = {i: text for i, text in added.items() if len(text.strip()) > 1}
        stops = network.generation_config.eos_token_id
        stops = [tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])]
        self.end_pieces: list[int] = sorted({piece for piece in stops if piece is not None})
        if not self.end_pieces:
            raise WriterError(f"{name} has no token that ends an answer.")
        # Keys and values: 60 MB for the default writer's examples of one job.
        self._read_examples = lru_cache(maxsize=5)(empty_rows(network).read)
        self.start = lru_cache(maxsize=4)(self._start)

    @classmethod
    def load(cls, name: str, device: torch.device) -> Self:
        """In int8 on an x86 processor, in 16 bits on a GPU, and otherwise in float32."""
        from transformers import AutoModelForCausalLM

        if can_quantise(device):
            tokenizer, network = load_pretrained(name, AutoModelForCausalLM, torch.bfloat16)
            quantise(network)
        else:
            slower = torch.float32 if device.type == "cpu" else torch.float16
            dtype = torch.bfloat16 if has_fast_bfloat16(device) else slower
            tokenizer, network = load_pretrained(name, AutoModelForCausalLM, dtype)
        return cls(name, tokenizer, network.to(device))

    def encode(self, text: str) -> list[int]:
        """The pieces of an answer, or of part of one. None is a chat marker."""
        escaped = escape_markers(text, self._markers.values())
        return self.tokenizer.encode(escaped, add_special_tokens=False)

    def decode(self, pieces: Sequence[int]) -> str:
        return self.tokenizer.decode(list(pieces), clean_up_tokenization_spaces=False)

    @cached_property
    def piece_texts(self) -> list[str]:
        """What each piece adds to a text, with its space: "" for a marker or part of a letter."""
        # Decoded alone, a SentencePiece token would lose its space.
        lead, count = self.encode("a"), len(self.tokenizer)
        skip = len(self.decode(lead))
        texts = [self.decode([*lead, piece])[skip:] for piece in range(count)]
        texts = ["" if i in self._markers or "\ufffd" in t else t for i, t in enumerate(texts)]
        width = self.network.config.get_text_config().vocab_size
        return (texts + [""] * (width - count))[:width]

    def log_probs(self, request: WriterRequest, texts: Sequence[str]) -> list[float]:
        """log p(text, and then the end of the answer | request), in nats."""
        start, found = self.start(request), dict[str, float]()
        pieces = {text: self.encode(text) for text in sorted(set(texts))}  # shared openings adjoin
        size = max(1, PIECES_AT_ONCE // max([1, *map(len, pieces.values())]))
        distinct = list(pieces)
        for at in range(0, len(distinct), size):
            batch = distinct[at : at + size]
            rows = start.extend([0] * len(batch), [pieces[text] for text in batch])
            ending = rows.next_log_probs[:, self.end_pieces].logsumexp(1)
            found |= zip(batch, (rows.log_probs + ending).tolist(), strict=True)
        return [found[text] for text in texts]

    def drafts(self, request: WriterRequest, seeds: Sequence[int]) -> list[str]:
        batches = (seeds[at : at + DRAFTS_AT_ONCE] for at in range(0, len(seeds), DRAFTS_AT_ONCE))
        return [
            clean_reply(self.decode(reply), request, cut_off=len(reply) == request.max_pieces)
            for batch in batches
            for reply in self._sample(request, batch)
        ]

    def _sample(self, request: WriterRequest, seeds: Sequence[int]) -> list[list[int]]:
        streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        replies: list[list[int]] = [[] for _ in seeds]
        rows, row_of = self.start(request), dict.fromkeys(range(len(seeds)), 0)
        while True:
            unfinished = {}
            for i, row in row_of.items():
                piece = self._draw(rows.next_log_probs[row], request.temperature, streams[i])
                if piece not in self.end_pieces:
                    replies[i].append(piece)
                    if len(replies[i]) < request.max_pieces:
                        unfinished[i] = row
            if not unfinished:
                return replies
            rows = rows.extend(list(unfinished.values()), [replies[i][-1:] for i in unfinished])
            row_of = {i: row for row, i in enumerate(unfinished)}

    def _draw(self, log_probs: Tensor, temperature: float, stream: torch.Generator) -> int:
        logits = log_probs[: len(self.tokenizer)].clone()
        logits[[piece for piece in self._markers if piece not in self.end_pieces]] = -math.inf
        if logits.isnan().any():
            raise WriterError(f"{self.name} overflows on this device. Pass --device cpu.")
        logits = (logits / temperature).masked_fill(logits < logits.max() + math.log(MIN_P), -1e9)
        return int(torch.multinomial(logits.softmax(0), 1, generator=stream))

    def _start(self, request: WriterRequest) -> Rows:
        """`start(request)`: one row that has read the request, and is about to answer it."""
        prompt, emptied = self._prompt(request), self._prompt(request.emptied())
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", math.inf)
        if len(prompt) + request.max_pieces > limit:
            raise InputError(
                f"the request and its answer take {len(prompt) + request.max_pieces:,} tokens, and "
                f"{self.name} reads at most {limit:,}. Shorten the request."
            )
        pairs = zip(prompt[:-1], emptied, strict=False)
        shared = tuple(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return self._read_examples(shared).read(prompt[len(shared) :])

    def _prompt(self, request: WriterRequest) -> list[int]:
        from jinja2 import TemplateError

        system, first, *rest = chat = messages(request, self._markers.values())
        # Some templates refuse a system message.
        merged = [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
        for turns in (chat, merged):
            try:
                return self.tokenizer.apply_chat_template(
                    turns, add_generation_prompt=True, enable_thinking=False, return_dict=False
                )
            except TemplateError as error:
                reason = error
        raise WriterError(f"the chat template of {self.name} failed: {reason}")
