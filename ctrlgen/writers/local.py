"""A chat model of transformers as the writer."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any, Self

import torch
from torch import Tensor

from ctrlgen.devices import fast_dtype, has_fast_int8
from ctrlgen.errors import InputError
from ctrlgen.writers.brief import Brief, escape_markers, messages
from ctrlgen.writers.cleaning import clean_reply
from ctrlgen.writers.int8 import load_int8
from ctrlgen.writers.kept import kept
from ctrlgen.writers.pretrained import load_pretrained
from ctrlgen.writers.rows import Pieces, Rows, TreeRows, empty_rows
from ctrlgen.writers.writer import Draft, Writer, WriterError

MIN_P = 0.05  # a piece is never drawn if it is less than this share as likely as the likeliest
DRAFTS_AT_ONCE = 32
STRAGGLERS = 5  # sampling stops when at most one draft in this many is unfinished, to save steps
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
        self._inner_markers = [piece for piece in self._markers if piece not in self.end_pieces]
        self._piece_count = len(tokenizer)  # the network may have more outputs
        self._breaks = sorted({self.encode(text)[-1] for text in ("\n", "\n\n")})
        # Keys and values: 250 MB for each job, with the default writer.
        self._read_examples = lru_cache(maxsize=3)(partial(_examples, name, network))
        self._spellings: dict[str, list[int]] = {}
        self._started: dict[Brief, Rows] = {}

    @classmethod
    def load(cls, name: str, device: torch.device) -> Self:
        """In int8 on an x86 processor, in 16 bits on a GPU, and otherwise in float32."""
        from transformers import AutoModelForCausalLM

        dtype = fast_dtype(device)
        if has_fast_int8(device):
            tokenizer, network = load_int8(name, AutoModelForCausalLM, dtype)
            network.set_attn_implementation("eager")  # twice as fast as torch's, for a few rows
        else:
            tokenizer, network = load_pretrained(name, AutoModelForCausalLM, dtype)
        return cls(name, tokenizer, network.to(device))

    def encode(self, text: str) -> list[int]:
        """The pieces of an answer, or of part of one. None is a chat marker."""
        escaped = escape_markers(text, self._markers.values())
        return self.tokenizer.encode(escaped, add_special_tokens=False)

    def decode(self, pieces: Sequence[int]) -> str:
        return self.tokenizer.decode(list(pieces), clean_up_tokenization_spaces=False)

    def spell(self, words: Sequence[str]) -> list[list[int]]:
        """The pieces of each word, with any space that it opens with."""
        if new := [word for word in dict.fromkeys(words) if word not in self._spellings]:
            # After a line break, no tokenizer adds a space of its own or merges across.
            lead, markers = self.encode("\n"), self._markers.values()
            texts = [
                f"\n{word if word.strip().isalpha() else escape_markers(word, markers)}"
                for word in new
            ]
            found = self.tokenizer(texts, add_special_tokens=False)["input_ids"]
            self._spellings |= {w: ids[len(lead) :] for w, ids in zip(new, found, strict=True)}
        return [self._spellings[word] for word in words]

    def ends(self, brief: Brief) -> list[int]:
        """The pieces that should follow a draft: a line break, if the answer is to go on."""
        return self._breaks if len(brief.before) + 1 < brief.lines else self.end_pieces

    def start(self, brief: Brief) -> Rows:
        """One row that has read the brief, and is about to answer it."""
        if brief not in self._started:
            self._started.clear()  # first, so that its place in the cache is free again
            self._started[brief] = self._read(brief)
        return self._started[brief]

    def log_probs(self, brief: Brief, texts: Sequence[str]) -> list[float]:
        """log p(text, and then the end of the answer | brief), in nats.

        Where a line follows, the writer is not shown it, and must predict it after the text.
        Rounding makes each result depend a little on the other `texts`.
        """
        after, brief = f"\n{brief.after}" * bool(brief.after), replace(brief, after="")
        # Sorted, so that texts with one opening share a batch.
        pieces = {text: self.encode(text + after) for text in sorted(set(texts))}
        size = max(1, PIECES_AT_ONCE // max([1, *map(len, pieces.values())]))
        distinct, found = list(pieces), dict[str, float]()
        for at in range(0, len(distinct), size):
            batch = distinct[at : at + size]
            rows = self.start(brief).extend([0] * len(batch), [pieces[text] for text in batch])
            totals = rows.log_probs.tolist() if after else self._ended(rows, brief)
            found |= zip(batch, totals, strict=True)
        return [found[text] for text in texts]

    def drafts(self, brief: Brief, seeds: Sequence[int]) -> list[Draft]:
        drafts = []
        for at in range(0, len(seeds), DRAFTS_AT_ONCE):
            for pieces, log_prob in self._sample(brief, seeds[at : at + DRAFTS_AT_ONCE]):
                text = clean_reply(self.decode(pieces), brief, cut_off=log_prob is None)
                drafts.append(Draft(text, log_prob))
        return drafts

    def _ended(self, rows: Rows, brief: Brief) -> list[float]:
        """Each row's log-probability as a whole answer."""
        return (rows.log_probs + rows.next_log_probs[:, self.ends(brief)].logsumexp(1)).tolist()

    def _sample(self, brief: Brief, seeds: Sequence[int]) -> list[tuple[list[int], float | None]]:
        """Each reply's pieces, and its log-probability, unless it was cut off."""
        streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        replies, ended = [list[int]() for _ in seeds], dict[int, float]()
        rows, row_of = self.start(brief), dict.fromkeys(range(len(seeds)), 0)
        temperature = brief.instructions.temperature
        stops = self.end_pieces + self._breaks * bool(brief.lines)
        no_opening = stops + self.encode("(")[-1:]  # a line is neither empty nor a cue
        while True:
            unfinished: dict[int, int] = {}
            for i, row in row_of.items():
                early = no_opening if brief.lines and not replies[i] else []
                piece = self._draw(rows.next_log_probs[row], temperature, streams[i], early)
                if piece in stops:
                    ended[i] = self._ended(rows, brief)[row]
                else:
                    replies[i].append(piece)
                    unfinished |= {i: row} if len(replies[i]) < brief.max_pieces else {}
            if len(unfinished) <= len(seeds) // STRAGGLERS:
                return [(reply, ended.get(i)) for i, reply in enumerate(replies)]
            # Replies that are alike so far share a row.
            steps = [*dict.fromkeys((row, replies[i][-1]) for i, row in unfinished.items())]
            rows = rows.extend([row for row, _ in steps], [[piece] for _, piece in steps])
            row_of = {i: steps.index((row, replies[i][-1])) for i, row in unfinished.items()}

    def _draw(
        self, log_probs: Tensor, temperature: float, stream: torch.Generator, barred: list[int]
    ) -> int:
        logits = log_probs[: self._piece_count].clone()
        logits[self._inner_markers + barred] = -math.inf
        if (best := logits.max()).isnan():
            raise WriterError(f"{self.name} overflows on this device. Pass --device cpu.")
        likely = (logits >= best + math.log(MIN_P)).nonzero()[:, 0]
        shares = (logits[likely] / temperature).softmax(0)
        return int(likely[torch.multinomial(shares, 1, generator=stream)])

    def _read(self, brief: Brief) -> Rows:
        prompt, emptied = self._prompt(brief), self._prompt(brief.emptied())
        prompt += self.encode(brief.opening + brief.cue)
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", math.inf)
        if len(prompt) + brief.max_pieces > limit:
            raise InputError(
                f"the request and its answer take {len(prompt) + brief.max_pieces:,} tokens, and "
                f"{self.name} reads at most {limit:,}. Shorten the request."
            )
        pairs = zip(prompt[:-1], emptied, strict=False)
        shared = tuple(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return self._read_examples(shared).read(prompt[len(shared) :])

    def _prompt(self, brief: Brief) -> list[int]:
        from jinja2 import TemplateError

        system, first, *rest = chat = messages(brief, self._markers.values(), cued=True)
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


def _examples(name: str, network: Any, pieces: Pieces) -> Rows:
    """A row that has read a job's worked examples. That takes seconds on a CPU, so it is kept."""
    empty = empty_rows(network)
    if not (isinstance(empty, TreeRows) and network.device.type == "cpu"):
        return empty.read(pieces)
    about = pieces, network.dtype, network  # it prints its layers, which may be in int8
    return empty.restored(kept(name, "examples", about, lambda: empty.read(pieces).saved()))
