"""Starting a denoiser from a pretrained BERT encoder, instead of from random weights."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.errors import CtrlgenError
from ctrlgen.model.small import SmallDenoiser
from ctrlgen.text.vocabulary import Vocabulary

WORD_SCALE = 0.1  # of the word vectors' coordinates, so that one rate suits them and the trunk
# Similar words get similar latents, but not so similar that rounding cannot tell them apart.
LATENT_NOISE = 0.7


@torch.no_grad()
def warm_start(denoiser: SmallDenoiser, vocabulary: Vocabulary, encoder: str) -> None:
    """Take the trunk, the word vectors and the latents from `encoder`, a folder or a Hub id."""
    from transformers import AutoModel, AutoTokenizer

    try:
        model, tokenizer = (
            AutoModel.from_pretrained(encoder),
            AutoTokenizer.from_pretrained(encoder),
        )
    except OSError as error:
        raise CtrlgenError(f"cannot fetch {encoder} from Hugging Face: {error}") from error
    _copy_trunk(model, denoiser, encoder)

    reader, rank = denoiser.reader, denoiser.reader.words.shape[1]
    vectors = _word_vectors(model.get_input_embeddings().weight, tokenizer, vocabulary)
    mean = vectors.mean(0)
    # The main directions, leaning toward the words that the corpus uses most.
    weighted = (vectors - mean) * (reader.log_unigram[:, None] / 4).exp()
    basis = torch.linalg.svd(weighted.T @ weighted).Vh[: rank - 1]
    coordinates = (vectors - mean) @ basis.T
    spread = coordinates.std()
    # The encoder may know no capitals, so they get the last coordinate.
    capital = torch.tensor([[3.0 * vocabulary[i][0].isupper()] for i in range(len(vocabulary))])
    reader.words.copy_(WORD_SCALE * torch.cat([coordinates / spread, capital], 1))
    lift = reader.lift.state_dict()
    lift["weight"][:, :-1] = basis.T * spread / WORD_SCALE
    lift["bias"].copy_(mean)

    dim = denoiser.config.dim
    meaning = F.normalize(coordinates[:, :dim], dim=1) * dim**0.5
    denoiser.embedding.weight.mul_(LATENT_NOISE).add_(meaning)
    for unknown_to_the_encoder in (reader.from_start, reader.from_end, *reader.level.parameters()):
        unknown_to_the_encoder.zero_()


def _copy_trunk(model: Any, denoiser: SmallDenoiser, encoder: str) -> None:
    """Its first layers and positions, as many as the denoiser has."""
    theirs = {f"bert.{name}": value for name, value in model.state_dict().items()}
    try:
        ours = denoiser.trunk.state_dict()
        denoiser.trunk.load_state_dict({n: theirs[n][: len(value)] for n, value in ours.items()})
    except (KeyError, RuntimeError) as error:
        raise CtrlgenError(
            f"{encoder} does not fit this denoiser. Set `bert`, and give the trunk its size."
        ) from error


def _word_vectors(pieces: Tensor, tokenizer: Any, vocabulary: Vocabulary) -> Tensor:
    """The sum of each word's pieces, scaled to the length of one."""
    marks = (tokenizer.pad_token, tokenizer.unk_token, tokenizer.cls_token, tokenizer.sep_token)
    spelt = tokenizer([*marks, *vocabulary.words], add_special_tokens=False)["input_ids"]
    return torch.stack([pieces[ids].sum(0) / max(len(ids), 1) ** 0.5 for ids in spelt])
