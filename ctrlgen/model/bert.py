"""BERT from transformers, as a trunk: it reads vectors in the place of word pieces."""

from typing import Any

import torch
from torch import Tensor, nn

from ctrlgen.model.trunk import TrunkConfig


def build_bert(trunk: TrunkConfig, slots: int, dropout: float) -> Any:
    from transformers import BertConfig, BertModel  # takes seconds, and few models need it

    config = BertConfig(
        vocab_size=1,
        hidden_size=trunk.hidden,
        num_hidden_layers=trunk.layers,
        num_attention_heads=trunk.heads,
        intermediate_size=4 * trunk.hidden,
        max_position_embeddings=slots,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
    )
    bert = BertModel(config, add_pooling_layer=False)
    bert.embeddings.word_embeddings.requires_grad_(False)
    return bert


class BertTrunk(nn.Module):
    """Called like a `Trunk`. A pretrained encoder's weights fit it."""

    def __init__(self, config: TrunkConfig, slots: int) -> None:
        super().__init__()
        self.bert = build_bert(config, slots, dropout=0)

    def forward(self, h: Tensor, mask: Tensor) -> Tensor:
        # Given a bare mask, transformers picks a kernel by whether the batch has any padding,
        # and a sample would then depend on its batch.
        bias = torch.where(mask, 0.0, -1e4)[:, None, None].to(h.dtype)
        return self.bert.encoder(self.bert.embeddings(inputs_embeds=h), bias).last_hidden_state
