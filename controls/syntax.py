"""The sampler settings that `pos` and `tree` suggest, by preset."""

# Their hints settle the words early, so a short chain with gentle guidance is enough.
_GENTLE = {"steps": 24, "step_size": 0.12}
# They also hold the grammar, so the first candidate can have a strong, lasting taste. If it fails,
# the target is a hard one: the next ones are plainer, and swapping gives the variety back.
_BOLD = _GENTLE | {"variety_until": 0.5, "variety_kept": 0.5}
# Over 200 steps, the paper's own rates push the latents off the words, for no gain in success.
_PAPER = {"step_size": 0.06, "fluency_weight": 0.0005}
FIXED_SYNTAX: dict[str, dict[str, float]] = {
    "default": _BOLD | {"variety": 2.0, "swap": 6.0},
    "best": _BOLD | {"variety_kept": 0.8, "swap": 3.0},
    # One guidance step costs little more than asking whether it is needed.
    "fast": {"steps": 12, "stop": 0.6, "guidance_slack": 0.0},
    "paper": _PAPER,
}
# A few tags hold no grammar, and often ask for an unusual turn of phrase.
_CAREFUL = _GENTLE | {"variety": 1.0}
SOME_SYNTAX = {"default": _CAREFUL | {"tolerance": 4.0}, "best": _CAREFUL, "paper": _PAPER}
