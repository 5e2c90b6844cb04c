"""The model card of the bundled `e2e` model, written from its training history."""

from ctrlgen.bundle import Bundle
from ctrlgen.training.recipe import Recipe

CURVE_ROWS = 16


def e2e_card(bundle: Bundle, recipe: Recipe) -> str:
    history = bundle.history
    stride = max(1, round(len(history.curve) / CURVE_ROWS))
    curve = "\n".join(
        f"| {p.step:,} | {p.minutes:.0f} | {p.train_loss:.4f} | {p.validation_loss:.4f} |"
        for p in history.curve[::-stride][::-1]
    )
    parameters = sum(p.numel() for p in bundle.denoiser.parameters())
    return f"""\
# e2e

A Diffusion-LM that writes English restaurant descriptions of up to {bundle.max_length} tokens.
It has {parameters / 1e6:.1f}M parameters and knows {len(bundle.vocabulary.words):,} words.
Its restaurants are fictional, and it repeats the slips of its crowd-written training text.

## Data and licence

The training set of the E2E corpus (Novikova, Dušek and Rieser 2017), less every copy of the 200
sentences behind the targets of Li et al. 2022: {bundle.corpus.length_counts.sum():,} sentences.
The corpus is under CC BY-SA 4.0, and so are these weights.
The `pos` classifier learnt from the same sentences, model-labelled by spaCy's `en_core_web_md`.
The `semantic` one learnt the corpus's own labels, where the sentence states them.

## Training

`make e2e` rebuilds it. These weights are from step {history.step:,} of the recipe's \
{recipe.training.steps:,},
after {history.seconds / 3600:.2f} hours ({history.core_seconds / 3600:.2f} CPU-core hours).

```json
{recipe.model_dump_json(indent=2)}
```

Losses are in nats a slot. Validation is on the E2E dev set, under fixed noise.

| Step | Minutes | Training loss | Validation loss |
|---|---|---|---|
{curve}
"""
