"""Figures from Li et al. 2022 (arXiv 2205.14217), to stand beside ours. None is measured here."""

# For each task and method: control success (one figure a goal), then perplexity.
CONTROL: dict[str, dict[str, tuple[float, ...]]] = {
    "semantic": {
        "Diffusion-LM": (81.2, 2.55),
        "PPLM": (9.9, 5.32),
        "FUDGE": (69.9, 2.83),
        "FT-sample": (72.5, 2.87),
        "FT-search": (89.9, 1.78),
    },
    "pos": {
        "Diffusion-LM": (90.0, 5.16),
        "FUDGE": (27.0, 7.96),
        "FT-sample": (89.5, 4.72),
        "FT-search": (93.0, 3.31),
    },
    "tree": {
        "Diffusion-LM": (86.0, 3.71),
        "FUDGE": (17.9, 3.39),
        "FT-sample": (64.8, 5.72),
        "FT-search": (76.4, 3.24),
    },
    "span": {
        "Diffusion-LM": (93.8, 2.53),
        "FUDGE": (54.2, 4.03),
        "FT-sample": (26.3, 2.88),
        "FT-search": (54.4, 2.19),
    },
    "length": {
        "Diffusion-LM": (99.9, 2.16),
        "FUDGE": (46.9, 3.11),
        "FT-sample": (98.1, 3.84),
        "FT-search": (100.0, 1.83),
    },
    "semantic-tree": {
        "Diffusion-LM": (69.8, 74.8, 5.92),
        "FUDGE": (61.7, 15.4, 3.52),
        "FT product of experts": (61.7, 29.2, 2.77),
    },
    "semantic-pos": {
        "Diffusion-LM": (63.7, 69.1, 3.46),
        "FUDGE": (64.5, 24.1, 3.52),
        "FT product of experts": (29.4, 10.5, 2.97),
    },
}
# The measure of ours that each kind of goal was published under.
MEASURES = {
    "semantic": "substring",
    "pos": "tags",
    "tree": "tree F1",
    "span": "span",
    "length": "length",
}
INFILLING = {
    name: dict(zip(("BLEU-4", "ROUGE-L", "CIDEr", "BERTScore"), figures, strict=True))
    for name, figures in {
        "Diffusion-LM": (7.1, 28.3, 30.7, 89.0),
        "Left context only": (0.9, 16.3, 3.5, 38.5),
        "Autoregressive infiller": (6.7, 27.0, 26.9, 89.0),
    }.items()
}
LIKELIHOOD = {"Diffusion-LM (bound)": 2.28, "Left-to-right (exact)": 1.77}
