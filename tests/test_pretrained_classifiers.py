"""What `classifier` checks of a model before it believes it. The models are tiny and random."""

import pytest
import torch
from conftest import DEVICE
from stand_in_hub import StandInHub
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    GPT2Tokenizer,
)

from ctrlgen import InputError
from ctrlgen.classifiers.pretrained import load_classifier
from ctrlgen.controls import Classifier

SIZE = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
TEXT = "the cat sings."


@pytest.fixture
def save(encoder, tmp_path_factory):
    """Saves a classifier. Given `logits` by label, a BERT gives those for every text."""

    def save(logits=None, kind="bert", tokenizer=True, **settings):
        folder = tmp_path_factory.mktemp("classifier@home")
        if tokenizer is True:
            tokenizer = AutoTokenizer.from_pretrained(encoder)
        labels = dict(enumerate(logits or ["no", "yes"]))
        config = AutoConfig.for_model(kind, id2label=labels, vocab_size=99, **SIZE, **settings)
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(config)
        if logits:
            model.classifier.weight.data.zero_()
            model.classifier.bias.data = torch.tensor([*logits.values()]).float()
        model.save_pretrained(folder)
        if tokenizer:
            tokenizer.save_pretrained(folder)
        return folder

    return save


def met(lm, model, *labels):
    return [lm.score(TEXT, f"classifier={model}:{label}")[0].satisfied for label in labels]


@pytest.mark.parametrize("kind", ["bert", "roberta", "gpt2", "deberta-v2", "xlm-roberta"])
def test_a_model_with_no_tokenizer_is_refused(lm, save, kind):
    with pytest.raises(InputError, match="has no tokenizer"):
        lm.plan(Classifier(save(kind=kind, tokenizer=None), "yes"))


def test_truncated_weights_are_refused(lm, save):
    weights = save() / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot load"):
        lm.plan(Classifier(weights.parent, "yes"))


@pytest.mark.parametrize(
    ("logits", "problem_type"),
    [({"joy": 2, "fear": -3}, "regression"), ({"joy": -3}, "regression"), ({"joy": 0.2}, None)],
)
def test_a_regression_is_refused(lm, save, logits, problem_type):
    with pytest.raises(InputError, match="regression"):
        lm.plan(Classifier(save(logits, problem_type=problem_type), "joy"))


def test_a_lone_output_of_log_odds_is_read_as_such(lm, save):
    assert met(lm, save({"spam": -4}), "spam", "not spam") == [False, True]
    declared = save({"spam": 0.5}, problem_type="multi_label_classification")
    assert met(lm, declared, "spam", "not spam") == [True, False]


@pytest.mark.parametrize(
    ("logits", "settings", "verdicts"),
    [
        ((-5, -8, -9), {}, [False, False]),
        ((2, 1, -12), {}, [True, True]),
        ((2, 1, -3), {"function_to_apply": "sigmoid"}, [True, True]),
        ((2, 1, -3), {"problem_type": "multi_label_classification"}, [True, True]),
        ((2, 1, -3), {}, [True, False]),
        ((-5, -8, -9), {"problem_type": "single_label_classification"}, [True, False]),
    ],
)
def test_labels_compete_only_in_a_single_label_model(lm, save, logits, settings, verdicts):
    model = save(dict(zip(["toxic", "insult", "threat"], logits, strict=True)), **settings)
    assert met(lm, model, "toxic", "insult") == verdicts
    assert met(lm, model, "not toxic", "NOT  Insult") == [not verdict for verdict in verdicts]


def test_a_models_own_label_comes_before_an_absence(lm, save):
    model = save({"toxic": -1, "not toxic": -1, "unsure": 2})
    assert met(lm, model, "not toxic", "not not toxic") == [False, True]
    with pytest.raises(InputError, match=r"unknown label 'toxc'\. Did you mean toxic"):
        lm.plan(Classifier(model, "not toxc"))


@torch.no_grad()
def test_a_gpt2_with_no_pad_token_reads_each_text_as_it_would_alone(lm, save):
    pieces = ["<|endoftext|>", *"abcdefghijklmnopqrstuvwxyz.Ġ"]
    tokenizer = GPT2Tokenizer({piece: i for i, piece in enumerate(pieces)}, [])
    folder = save(kind="gpt2", tokenizer=tokenizer, initializer_range=0.5)
    texts, plain = ["cat", "dog", "a yak"], AutoModelForSequenceClassification.from_pretrained
    alone = [plain(folder)(**tokenizer(text, return_tensors="pt")).logits[0] for text in texts]
    found = load_classifier(str(folder), DEVICE).log_odds([*texts, ""], 1)
    assert found[:3].tolist() == pytest.approx([float(yes - no) for no, yes in alone], abs=0.1)
    assert lm.generate(Classifier(folder, "yes"), seed=0)[0].text


@torch.no_grad()
@pytest.mark.parametrize(("kind", "limit"), [("bert", 16), ("roberta", 14)])
@pytest.mark.parametrize("unit", ["the cat sings. ", "cat ", "cat,"])
def test_every_piece_is_read_once_within_the_models_positions(save, kind, limit, unit):
    classifier = load_classifier(str(save(kind=kind, max_position_embeddings=16)), DEVICE)
    text, read = unit * 256, []
    classifier.network.register_forward_pre_hook(lambda _, inputs: read.extend(inputs[0]))
    assert classifier.log_odds([text], 0).shape == (1,)
    assert max(map(len, read)) <= classifier.limit == limit
    assert sum(len(ids) - 2 for ids in read) == len(classifier.tokenizer.tokenize(text))


def test_a_revision_can_be_pinned(lm, save, tmp_path, monkeypatch):
    with StandInHub(tmp_path) as hub:
        hub.attach(monkeypatch)
        commit = hub.publish("owner/judge", save({"no": -2, "yes": 2}), "v1")
        hub.publish("owner/judge", save({"no": 2, "yes": -2}))
        found = [met(lm, f"owner/judge{pin}", "yes") for pin in ("", "@v1", f"@{commit}")]
        assert found == [[False], [True], [True]]
        with pytest.raises(InputError, match=r"cannot load owner/judge@v2.*v2"):
            lm.plan(Classifier("owner/judge@v2", "yes"))


def test_loading_shows_no_bar_and_leaves_later_downloads_theirs(save, capsys):
    from huggingface_hub.utils import are_progress_bars_disabled
    from transformers.utils import logging

    folder = save()
    logging.enable_progress_bar()
    capsys.readouterr()
    load_classifier(str(folder), DEVICE)
    assert capsys.readouterr().err == "" and not are_progress_bars_disabled()
