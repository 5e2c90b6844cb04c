"""Choosing a denoiser by the `recipe` field of its config."""

from typing import Annotated

from pydantic import Field

from ctrlgen.models.adapted import AdaptedConfig, AdaptedDenoiser
from ctrlgen.models.paper import PaperConfig, PaperDenoiser
from ctrlgen.models.small import SmallConfig, SmallDenoiser
from ctrlgen.text.vocabulary import Vocabulary

AnyDenoiserConfig = Annotated[
    AdaptedConfig | SmallConfig | PaperConfig, Field(discriminator="recipe")
]


def build_denoiser(
    config: AnyDenoiserConfig, vocabulary: Vocabulary
) -> AdaptedDenoiser | SmallDenoiser | PaperDenoiser:
    if isinstance(config, AdaptedConfig):
        return AdaptedDenoiser(config, vocabulary.words)
    if isinstance(config, PaperConfig):
        return PaperDenoiser(config, len(vocabulary))
    return SmallDenoiser(config, len(vocabulary))
