"""A random RoBERTa of a few thousand numbers, and the adapted recipe on top of it."""

from unittest import mock

import torch
import toy

from ctrlgen.models.adapted import AdaptedConfig
from ctrlgen.models.backbone import Backbone
from ctrlgen.training.recipe import Recipe
from ctrlgen.training.task import TrainConfig

TEXT = [*toy.corpus(300), ["the", "yak", "sings", "."]], toy.corpus(20, seed=1)  # one rare word


def save_backbone(folder, hidden=32, layers=2):
    """Its tokenizer has a piece for each word of the toy grammar, and spells others by bytes."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import RobertaConfig, RobertaForMaskedLM

    tokenizer = ByteLevelBPETokenizer()
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    words = [f" {word}" for word in toy.TAG]
    tokenizer.train_from_iterator(words, min_frequency=1, special_tokens=marks, show_progress=False)
    config = RobertaConfig(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=hidden,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=2 * hidden,
        max_position_embeddings=80,
        initializer_range=0.1,  # as large as a trained model's word vectors
    )
    torch.manual_seed(0)
    RobertaForMaskedLM(config).save_pretrained(folder)
    tokenizer.save(f"{folder}/tokenizer.json")


def recipe(backbone, steps, **training):
    config = AdaptedConfig(backbone=Backbone(name=str(backbone)), slots=16, dim=8, rank=8)
    usual = {"batch_tokens": 256, "warmup_steps": 5, "adam_rate": 0.01, "average_steps": 10}
    return Recipe(denoiser=config, training=TrainConfig(steps=steps, **usual | training))


def few_words():
    """Within this block, a classifier spends on its word model only what 25 words need."""
    return mock.patch("ctrlgen.classifiers.words.STEPS", 80)
