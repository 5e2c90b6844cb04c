"""A model card, written from a bundle's config and training history."""

from ctrlgen.bundle import Bundle
from ctrlgen.training.recipe import Recipe

CURVE_ROWS = 16


def model_card(name: str, about: str, bundle: Bundle, recipe: Recipe) -> str:
    """`about` is Markdown on the data and its licence."""
    history = bundle.history
    stride = max(1, round(len(history.curve) / CURVE_ROWS))
    curve = "\n".join(
        f"| {p.step:,} | {p.minutes:.0f} | {p.train_loss:.4f} | {p.validation_loss:.4f} |"
        for p in history.curve[::-stride][::-1]
    )
    kept = ""
    if recipe.training.keep_best and history.curve:
        best = min(history.curve, key=lambda point: point.validation_loss)
        kept = f"\nThose of step {best.step:,} were kept, for the lowest validation loss."
    parameters = sum(p.numel() for p in bundle.denoiser.parameters())
    return f"""\
# {name}

A Diffusion-LM for ctrlgen, with {parameters / 1e6:.1f}M parameters and \
{len(bundle.vocabulary.words):,} words, that writes texts of up to {bundle.max_length} tokens.
It was trained on {bundle.corpus.length_counts.sum():,} texts.

{about}

## Training

These weights are {min(recipe.training.share_done(history), 1):.0%} of the way through the recipe \
below: {history.step:,} steps, in {history.seconds / 60:.0f} minutes \
({history.core_seconds / 3600:.2f} CPU-core hours).{kept}

```json
{recipe.model_dump_json(indent=2)}
```

Losses are per slot. Validation is on held-out text, under fixed noise.

| Step | Minutes | Training loss | Validation loss |
|---|---|---|---|
{curve}
"""
