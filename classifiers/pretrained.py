"""A text classifier of transformers, from a folder or Hugging Face. It reads finished texts."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from ctrlgen.devices import sampling_precision
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import home_path
from ctrlgen.files.hub import no_loading_bar
from ctrlgen.text.sentences import sentence_spans

USUAL_LIMIT = 512  # word pieces, for a model that states no limit of its own
BATCH_PIECES = 8192

# Many configs do not say what their model's outputs mean. Its outputs for these texts then decide.
PROBES = (
    "The meeting starts at nine on Tuesday.",
    "I love this, thank you so much!",
    "This is the worst thing that I have ever bought.",
    "Could you tell me the way to the station?",
    "Shares fell by two percent after the report.",
    "table green of seven slowly",
)
# Training under a softmax has no gradient on the mean of the logits, so it stays near 0. With a
# sigmoid for each label, most labels are absent from most texts, and the mean falls far below this.
MULTI_LABEL_MEAN = -2.0
# A lone output that is log-odds falls below this for some text. A rating, as from 1 to 5, does not.
CLEARLY_ABSENT = -1.0


class TextClassifier:
    def __init__(self, tokenizer: Any, network: Any) -> None:
        self.tokenizer, self.network = tokenizer, network
        self.limit = _most_pieces(tokenizer, network)
        config = network.config.get_text_config()
        if config.pad_token_id is None:
            # GPT-2 refuses a batch without one. Nothing is padded here, so no piece has this id.
            config.pad_token_id = -1
        self.problem_type = self._problem_type()

    def log_odds(self, texts: Sequence[str], label: int, absent: bool = False) -> Tensor:
        """The log-odds that each text has a label, or that the label is `absent` from it.

        Where labels exclude each other, the odds are against the likeliest other label. A text
        that is too long for the model is read in parts, and gets the odds of its worst part.
        """
        parts = [self._encode(text) for text in texts]
        logits = self._logits([*chain(*parts)])
        odds = logits[:, label]
        if self.problem_type == "single_label_classification":
            odds = odds - logits.index_fill(1, torch.tensor(label), -torch.inf).amax(1)
        by_text = (-odds if absent else odds).split([len(own) for own in parts])
        return torch.stack([own.min() for own in by_text]) if texts else odds

    def _encode(self, text: str) -> list[list[int]]:
        """The ids of a text's pieces. A text over the limit is halved until each part fits."""
        # An empty text would give GPT-2 no piece to read, and a typed "[SEP]" is ordinary text.
        ids = self.tokenizer(text or " ", split_special_tokens=True, verbose=False).input_ids
        if len(ids) <= self.limit or len(text) == 1:
            return [ids]
        middle = _break_near_middle(text)
        return self._encode(text[:middle]) + self._encode(text[middle:])

    def _logits(self, encodings: Sequence[list[int]]) -> Tensor:
        """Only texts of one length share a batch, because not every model can be padded."""
        device = self.network.device
        logits = torch.empty(len(encodings), self.network.config.num_labels)
        lengths = torch.tensor([len(ids) for ids in encodings])
        for length in lengths.unique().tolist():
            for rows in (lengths == length).nonzero()[:, 0].split(1 + BATCH_PIECES // length):
                ids = torch.tensor([encodings[row] for row in rows], device=device)
                with sampling_precision(device):
                    found = self.network(ids, attention_mask=torch.ones_like(ids))
                logits[rows] = found.logits.float().cpu()
        return logits

    @torch.no_grad()
    def _problem_type(self) -> str:
        """What the outputs mean, in the words of transformers' `problem_type`."""
        config = self.network.config
        several = config.num_labels > 1
        if config.problem_type:
            is_sigmoid = config.problem_type != "regression" and not several
            return "multi_label_classification" if is_sigmoid else config.problem_type
        if getattr(config, "function_to_apply", None) == "sigmoid":
            return "multi_label_classification"
        logits = self._logits([ids for text in PROBES for ids in self._encode(text)])
        if not several:
            return "multi_label_classification" if logits.min() < CLEARLY_ABSENT else "regression"
        is_multi_label = logits.mean() < MULTI_LABEL_MEAN
        return "multi_label_classification" if is_multi_label else "single_label_classification"


def _most_pieces(tokenizer: Any, network: Any) -> int:
    """The tokenizer's limit or the model's, whichever is lower."""
    positions = getattr(network.config, "max_position_embeddings", None) or 0
    for name, module in network.named_modules():
        padding = getattr(module, "padding_idx", None)
        if name.endswith(".position_embeddings") and padding is not None:
            positions -= padding + 1  # RoBERTa numbers its positions from there
    return min(tokenizer.model_max_length, positions if positions > 0 else USUAL_LIMIT)


def _break_near_middle(text: str) -> int:
    """Where to split a text: after a sentence if possible, else between words, else anywhere."""
    middle = len(text) // 2
    sentence_ends = [end for _, end in sentence_spans(text)]
    for places in (sentence_ends, [space.start() for space in re.finditer(r"\s", text)]):
        if near := [place for place in places if abs(place - middle) <= len(text) // 4]:
            return min(near, key=lambda place: abs(place - middle))
    return middle


@lru_cache(maxsize=4)
def load_classifier(model: str, device: torch.device) -> TextClassifier:
    """From a folder, HUB_ID or HUB_ID@REVISION. No code of the model's is run."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    source, _, revision = model.partition("@")
    options: dict[str, Any] = {"trust_remote_code": False, "revision": revision or None}
    try:
        if home_path(model).is_dir():
            source, options["revision"] = str(home_path(model)), None
        with no_loading_bar():
            network, report = AutoModelForSequenceClassification.from_pretrained(
                source, dtype=torch.float32, output_loading_info=True, **options
            )
            tokenizer: Any = AutoTokenizer.from_pretrained(source, **options)
    except Exception as error:  # safetensors and tokenizers have errors of their own
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load {model} as a text classifier: {reason}") from error
    if report["missing_keys"]:
        raise InputError(f"{model} has no trained head for classifying text. Name one that has.")
    # Without a tokenizer's files, transformers makes one that has only its special tokens.
    pieces = tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()
    if not any(character.isalpha() for piece in pieces for character in piece):
        raise InputError(
            f"{model} has no tokenizer, so every word would be read as unknown. "
            "Save one beside the model, with tokenizer.save_pretrained(FOLDER)."
        )
    classifier = TextClassifier(tokenizer, network.requires_grad_(False).to(device).eval())
    if classifier.problem_type == "regression":
        raise InputError(
            f"{model} gives a rating (a regression), and not the odds of a label. Name a "
            "classifier, or compare the rating with your own threshold in Python's `Where`. If "
            'it does give log-odds, set "problem_type": "multi_label_classification" in its '
            "config.json."
        )
    return classifier
