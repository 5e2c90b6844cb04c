"""The writer's drafts, beside those of `generate` in transformers. Both have read the request."""

import copy
from collections.abc import Callable

import torch

from ctrlgen.devices import fast_dtype
from ctrlgen.eval.bench.timing import Timing, timed
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.pretrained import load_pretrained

PIECES = 20  # of each draft, whether or not it would have ended
REQUEST = Brief("prompt", "A sentence about a lighthouse keeper")


def time_drafts(name: str, device: torch.device, count: int, repeats: int) -> dict[str, Timing]:
    """One model is in memory at a time."""
    ours = LocalWriter.load(name, device)
    prompt = ours._prompt(REQUEST)
    timings = {"ctrlgen": _warm(_by_rows(ours, count), device, repeats)}
    del ours
    precision = str(fast_dtype(device)).removeprefix("torch.")
    theirs = _by_generate(name, device, prompt, count)
    return timings | {f"transformers, {precision}": _warm(theirs, device, repeats)}


def _warm(work: Callable[[], object], device: torch.device, repeats: int) -> Timing:
    work()
    return timed(work, device, repeats)


def _by_rows(writer: LocalWriter, count: int) -> Callable[[], object]:
    """The drafts open differently, so that they share no step."""

    def write() -> None:
        rows = writer.start(REQUEST).extend([0] * count, [[100 + i] for i in range(count)])
        for _ in range(PIECES - 1):
            pieces = torch.multinomial(rows.next_log_probs.exp(), 1)
            rows = rows.extend(range(count), pieces.tolist())

    return write


@torch.no_grad()
def _by_generate(
    name: str, device: torch.device, prompt: list[int], count: int
) -> Callable[[], object]:
    from transformers import AutoModelForCausalLM

    _, network = load_pretrained(name, AutoModelForCausalLM, fast_dtype(device))
    ids = torch.tensor([prompt], device=device)
    cache = network.to(device)(ids[:, :-1], use_cache=True).past_key_values
    cache.batch_repeat_interleave(count)
    ids = ids.repeat(count, 1)
    options: dict[str, object] = {"min_new_tokens": PIECES, "max_new_tokens": PIECES}
    options |= {"do_sample": True, "attention_mask": torch.ones_like(ids), "pad_token_id": 0}
    return lambda: network.generate(ids, past_key_values=copy.deepcopy(cache), **options)
