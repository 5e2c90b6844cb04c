"""Choosing a denoiser by the `recipe` field of its config."""

from typing import Annotated

from pydantic import Field

from ctrlgen.model.paper import PaperConfig, PaperDenoiser
from ctrlgen.model.small import SmallConfig, SmallDenoiser

AnyDenoiserConfig = Annotated[SmallConfig | PaperConfig, Field(discriminator="recipe")]


def build_denoiser(
    config: AnyDenoiserConfig, vocabulary_size: int
) -> SmallDenoiser | PaperDenoiser:
    if isinstance(config, PaperConfig):
        return PaperDenoiser(config, vocabulary_size)
    return SmallDenoiser(config, vocabulary_size)
