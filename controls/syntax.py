"""The sampler settings that `pos` and `tree` suggest."""

# Their hints settle the words early, so a short chain with gentle guidance is enough. They leave
# little room for a taste, so the variety comes from swapping words at the end.
_GENTLE = {"variety": 1.2, "step_size": 0.12, "swap": 1.0}
FIXED_SYNTAX = {"default": _GENTLE | {"steps": 24}, "best": _GENTLE}
