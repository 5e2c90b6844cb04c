"""The sampler settings that `pos` and `tree` suggest, by preset."""

# Their hints settle the words early, so a short chain with gentle guidance is enough.
_GENTLE = {"step_size": 0.12}
_SHORT = {"steps": 24}
# They also hold the grammar, so the first candidate can have a strong, lasting taste. If it fails,
# the target is a hard one: the next ones are plainer, and swapping gives the variety back.
_BOLD = _GENTLE | {"variety": 2.0, "variety_until": 0.5, "variety_kept": 0.5, "swap": 2.0}
FIXED_SYNTAX = {"default": _BOLD | _SHORT, "best": _BOLD}
# A few tags hold no grammar, and often ask for an unusual turn of phrase.
_CAREFUL = _GENTLE | {"variety": 1.0}
SOME_SYNTAX = {"default": _CAREFUL | _SHORT | {"tolerance": 4.0}, "best": _CAREFUL}
