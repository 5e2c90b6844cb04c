"""BERTScore (Zhang et al. 2020): each token is matched with the closest token of the other text.

The `bert_score` package encodes the references again for every row of a table, which is most of
the work. Here each text is encoded once.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.eval.benchmarks.overlap import References
from ctrlgen.eval.figures import Figure

# The paper's encoder is not named. The layer is the one that BERTScore chose for this model.
ENCODER, LAYER = "FacebookAI/roberta-base", 10
BATCH = 64  # texts


def bert_score(
    texts: Sequence[str], references: References, encoder: str = ENCODER, layer: int = LAYER
) -> Figure:
    """The mean F1 against each text's best reference, without idf weights or rescaling."""
    texts = [text.strip() or "." for text in texts]
    vectors = _encoder(encoder, layer).vectors(chain(texts, *references))
    pairs = zip(texts, references, strict=True)
    return Figure.mean([max(_f1(vectors[text], vectors[r]) for r in refs) for text, refs in pairs])


def _f1(text: Tensor, reference: Tensor) -> float:
    """The start and end marks can be matched with, but are not scored themselves."""
    cosines = text @ reference.T
    precision, recall = cosines[1:-1].amax(1).mean(), cosines[:, 1:-1].amax(0).mean()
    return float(2 * precision * recall / (precision + recall))


class _Encoder:
    def __init__(self, name: str, layer: int) -> None:
        from transformers import AutoModel, AutoTokenizer

        self._tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
        self._network = AutoModel.from_pretrained(name).eval()
        del self._network.encoder.layer[layer:]
        self._known: dict[str, Tensor] = {}

    @torch.no_grad()
    def vectors(self, texts: Iterable[str]) -> dict[str, Tensor]:
        """A unit vector for each token. Texts of one length share batches, so none is padded."""
        by_length: dict[int, dict[str, list[int]]] = defaultdict(dict)
        for text in sorted(set(texts) - self._known.keys()):
            ids = self._tokenizer.encode(text.strip(), truncation=True)
            by_length[len(ids)][text] = ids
        for group in by_length.values():
            batches = torch.tensor([*group.values()]).split(BATCH)
            states = torch.cat([self._network(ids).last_hidden_state for ids in batches])
            self._known.update(zip(group, F.normalize(states, dim=-1), strict=True))
        return self._known


_encoder = cache(_Encoder)
