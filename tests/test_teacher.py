"""`--teacher`, on tiny models with random weights."""

import json
import math

import pytest
import torch
from tokenizers.pre_tokenizers import ByteLevel
from transformers import (
    GPT2Config,
    GPT2LMHeadModel,
    GPT2Tokenizer,
    RobertaConfig,
    RobertaForMaskedLM,
)

from ctrlgen import CtrlgenError
from ctrlgen.eval.teacher import HubTeacher

PIECES = ["<|endoftext|>", *sorted(ByteLevel.alphabet())]


def save(folder, network=None, **marks):
    """A model that reads one byte at a time, so that every space counts."""
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(PIECES), n_positions=32, n_embd=8, n_layer=1, n_head=1)
    network = network or GPT2LMHeadModel(config)
    tokenizer = GPT2Tokenizer({piece: i for i, piece in enumerate(PIECES)}, [], **marks)
    for part in (network, tokenizer):
        part.save_pretrained(folder)
    return network.eval(), tokenizer


def test_the_text_is_scored_as_printed_and_the_teacher_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network, tokenizer = save("bytes")
    text = "It isn’t (very) cheap."
    ids = torch.tensor([[0, *tokenizer.encode(text), 0]])
    (tmp_path / "g.jsonl").write_text(json.dumps({"text": text}))
    command = ["eval", "g.jsonl", "--model=e2e", "--teacher=bytes"]
    (result,) = json.loads(cli(*command, "--json")[1]).values()
    assert result["perplexity"] == pytest.approx(network(ids, labels=ids).loss.exp().item())
    assert result["teacher"] == "bytes" and "Perplexity is under bytes." in cli(*command)[1]


def test_a_text_past_the_models_reach_is_judged_by_its_start(tmp_path):
    save(tmp_path)
    long, longer = HubTeacher(str(tmp_path)).losses(["a" * 40, "a" * 40 + "b"])
    assert long == longer < math.inf


def test_a_tokenizer_with_no_end_mark_is_refused(tmp_path):
    save(tmp_path, eos_token=None)
    with pytest.raises(CtrlgenError, match="no end mark"):
        HubTeacher(str(tmp_path))


def test_a_masked_model_is_refused(tmp_path):
    size = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = RobertaConfig(vocab_size=len(PIECES), initializer_range=0.5, **size)
    save(tmp_path, RobertaForMaskedLM(config))
    with pytest.raises(CtrlgenError, match="sees the words"):
        HubTeacher(str(tmp_path))
