"""The fluency judges: left-to-right models that generation never sees."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from ctrlgen.errors import CtrlgenError
from ctrlgen.eval.left_to_right import SLOTS, LeftToRight, LeftToRightConfig, NextWordTask
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.weights import Weights
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import EXACT, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import IGNORED, TrainConfig

E2E_TEACHER = Path(__file__).parent / "judges" / "e2e-teacher.safetensors"
GPT2 = "openai-community/gpt2"
BATCH = 16  # texts
_TRY_GPT2 = f"Name a left-to-right model as the teacher, such as {GPT2}."


class FluencyJudge(ABC):
    name: str

    @abstractmethod
    def losses(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's mean loss in nats a token, its end included."""

    def perplexity(self, texts: Iterable[str]) -> float:
        """exp of the mean per-text loss, as in the paper, but in this judge's own tokens."""
        return math.exp(self.losses(list(texts)).mean())


class Teacher(FluencyJudge):
    """A small word-level model, trained apart from everything that it judges."""

    name = "the E2E teacher"

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.vocabulary = Vocabulary(weights.header["words"])
        config = LeftToRightConfig.model_validate(weights.header["config"])
        self.network = weights.load_into(LeftToRight(config, len(self.vocabulary)))

    @classmethod
    def load(cls, path: Path = E2E_TEACHER) -> Self:
        if not path.exists():
            raise CtrlgenError(
                f"no fluency teacher at {path}. The wheel does not hold it: "
                "run from a clone of the repository, where `make teacher` also rebuilds it."
            )
        return cls(Weights.read(path))

    def save(self, path: Path) -> None:
        write_atomically({path: self.weights.to_bytes()})

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Sequence[str]],
        held_out: Sequence[Sequence[str]],
        config: LeftToRightConfig,
        training: TrainConfig,
        **options: Any,
    ) -> Self:
        vocabulary = Vocabulary.build(sentences, config.min_count)
        with torch.random.fork_rng():
            torch.manual_seed(training.seed)
            network = LeftToRight(config, len(vocabulary))
        train_set, validation_set = (Canvases(s, vocabulary, SLOTS) for s in (sentences, held_out))
        history = train(
            NextWordTask(network, train_set, validation_set, EXACT), training, **options
        )
        header = {"config": config.model_dump(), "curve": history.model_dump()["curve"]}
        return cls(Weights.of(network, words=vocabulary.words, **header))

    @torch.no_grad()
    def losses(self, texts: Sequence[str]) -> np.ndarray:
        """An empty text's is infinite, and a very long one is judged by its start."""
        canvases = Canvases([tokenize(text)[: SLOTS - 2] for text in texts], self.vocabulary, SLOTS)
        losses = np.full(len(texts), math.inf)
        for ids, mask, rows in canvases.epoch(EXACT, 4096, np.random.default_rng(0)):
            logits = self.network(ids[:, :-1])
            loss = nn.functional.cross_entropy(logits.mT, ids[:, 1:], reduction="none")
            mean = (loss * mask[:, 1:]).sum(1) / mask[:, 1:].sum(1)
            losses[np.take(canvases.kept, rows.numpy())] = mean.numpy()
        return losses


def load_pretrained(model: str, kind: str) -> tuple[Any, Any]:
    """A tokenizer and a network of transformers. `kind` names the network's auto class."""
    import transformers

    try:
        network = getattr(transformers, kind).from_pretrained(model, dtype=torch.float32)
        return transformers.AutoTokenizer.from_pretrained(model), network.eval()
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise CtrlgenError(f"cannot load {model} with {kind}: {reason}") from error


class HubTeacher(FluencyJudge):
    """Any causal model of transformers, by folder or Hugging Face id."""

    def __init__(self, model: str) -> None:
        self.name = model
        self.tokenizer, self.network = load_pretrained(model, "AutoModelForCausalLM")
        if self.tokenizer.eos_token_id is None:
            raise CtrlgenError(f"the tokenizer of {model} has no end mark to score. {_TRY_GPT2}")
        if self._reads_ahead():
            raise CtrlgenError(f"{model} sees the words that it should predict. {_TRY_GPT2}")

    @torch.no_grad()
    def _reads_ahead(self) -> bool:
        """transformers loads a masked model, such as RoBERTa, as a causal one without masking."""
        one, other = self.network(torch.tensor([[3, 4], [3, 5]])).logits[:, 0]
        return not torch.allclose(one, other, atol=1e-4)

    @torch.no_grad()
    def losses(self, texts: Sequence[str]) -> np.ndarray:
        """A text that is too long for the model is judged by its start."""
        start, end = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
        longest = getattr(self.network.config, "max_position_embeddings", None)
        encoded = (self.tokenizer.encode(text, add_special_tokens=False) for text in texts)
        rows = [[end if start is None else start, *pieces, end][:longest] for pieces in encoded]
        order, losses = np.argsort([*map(len, rows)]), np.zeros(len(texts))
        for some in (order[i : i + BATCH] for i in range(0, len(order), BATCH)):
            # Padding comes last, where a causal model never sees it.
            ids = pad_sequence([torch.tensor(rows[i]) for i in some], True, IGNORED)
            logits = self.network(ids[:, :-1].clamp(min=0)).logits
            pairs = zip(logits, ids[:, 1:], strict=True)
            losses[some] = [nn.functional.cross_entropy(*pair).item() for pair in pairs]
        return losses
