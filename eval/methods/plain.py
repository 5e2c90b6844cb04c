"""The baselines as users run them: by `generate` in transformers, at its best precision."""

from collections.abc import Callable
from functools import cache

import torch
from llguidance import LLMatcher
from torch import Tensor

from ctrlgen.devices import fast_dtype
from ctrlgen.eval.goals import Instruction
from ctrlgen.eval.methods.masked import banned_by, matcher_for
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.cleaning import clean_reply
from ctrlgen.writers.local import MIN_P, LocalWriter
from ctrlgen.writers.pretrained import load_pretrained

Processor = Callable[[Tensor, Tensor], Tensor]


@cache
def plain_writer(name: str, device: torch.device) -> LocalWriter:
    from transformers import AutoModelForCausalLM

    tokenizer, network = load_pretrained(name, AutoModelForCausalLM, fast_dtype(device))
    return LocalWriter(name, tokenizer, network.to(device))


def plain_drafts(
    writer: LocalWriter, brief: Brief, asked: Instruction, seeds: list[int], masked: bool
) -> list[str]:
    prompt, texts = torch.tensor([writer._prompt(brief)], device=writer.network.device), []
    for seed in seeds:
        torch.manual_seed(seed)
        masks = [_masking(matcher_for(writer, asked), prompt.shape[1])] if masked else []
        *reply, last = writer.network.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            logits_processor=masks,
            do_sample=True,
            temperature=brief.instructions.temperature,
            min_p=MIN_P,
            max_new_tokens=brief.max_pieces,
        )[0, prompt.shape[1] :].tolist()
        is_cut_off = last not in writer.end_pieces
        texts.append(clean_reply(writer.decode(reply), brief, cut_off=is_cut_off))
    return texts


def _masking(matcher: LLMatcher, prompt_length: int) -> Processor:
    def mask(ids: Tensor, logits: Tensor) -> Tensor:
        if ids.shape[1] > prompt_length:
            matcher.consume_token(int(ids[0, -1]))
        return logits.masked_fill(banned_by(matcher).to(logits.device), -torch.inf)

    return mask
