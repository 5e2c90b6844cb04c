"""Starting a denoiser's word tables from a pretrained BERT's, instead of from random numbers."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.errors import CtrlgenError
from ctrlgen.models.small import SmallDenoiser
from ctrlgen.text.vocabulary import Vocabulary

WORD_SCALE = 0.4  # of the word vectors' coordinates, so that one rate suits them and the trunk
LIFT_GAIN = 2.0  # makes up for the scale that a freshly drawn projection loses
# Similar words get similar latents, but not so similar that rounding cannot tell them apart.
LATENT_NOISE = 0.7


@torch.no_grad()
def warm_start(denoiser: SmallDenoiser, vocabulary: Vocabulary, encoder: str) -> None:
    """Take the word vectors and the latents from `encoder`, a folder or a Hub id."""
    from transformers import AutoModel, AutoTokenizer

    try:
        model, tokenizer = (
            AutoModel.from_pretrained(encoder),
            AutoTokenizer.from_pretrained(encoder),
        )
    except OSError as error:
        raise CtrlgenError(f"cannot fetch {encoder} from Hugging Face: {error}") from error

    reader, rank = denoiser.reader, denoiser.reader.words.shape[1]
    vectors = _word_vectors(model.get_input_embeddings().weight, tokenizer, vocabulary)
    if vectors.shape[1] < rank:
        raise CtrlgenError(f"{encoder} has vectors of {vectors.shape[1]}. Lower the rank to that.")
    mean = vectors.mean(0)
    # The main directions, leaning toward the words that the corpus uses most.
    weighted = (vectors - mean) * (reader.log_unigram[:, None] / 4).exp()
    basis = torch.linalg.svd(weighted.T @ weighted).Vh[: rank - 1]
    coordinates = (vectors - mean) @ basis.T
    spread = coordinates.std()
    # The encoder may know no capitals, so they get the last coordinate.
    capital = torch.tensor([[3.0 * vocabulary[i][0].isupper()] for i in range(len(vocabulary))])
    reader.words.copy_(WORD_SCALE * torch.cat([coordinates / spread, capital], 1))
    reader.lift.get_parameter("weight").mul_(LIFT_GAIN)

    dim = denoiser.config.dim
    meaning = F.normalize(coordinates[:, :dim], dim=1) * dim**0.5
    denoiser.embedding.weight.mul_(LATENT_NOISE).add_(meaning)


def _word_vectors(pieces: Tensor, tokenizer: Any, vocabulary: Vocabulary) -> Tensor:
    """The sum of each word's pieces, scaled to the length of one."""
    marks = (tokenizer.pad_token, tokenizer.unk_token, tokenizer.cls_token, tokenizer.sep_token)
    spelt = tokenizer([*marks, *vocabulary.words], add_special_tokens=False)["input_ids"]
    return torch.stack([pieces[ids].sum(0) / max(len(ids), 1) ** 0.5 for ids in spelt])
