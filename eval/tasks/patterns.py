"""Regular expressions for the masked baseline, in the syntax that llguidance shares with Python."""

import re
from collections.abc import Iterable


def any_of(phrases: Iterable[str]) -> str:
    """As given, in lower case, or with capitals."""
    forms = {form for p in phrases for form in (p, p.lower(), p.capitalize(), p.title())}
    return f"({'|'.join(map(re.escape, sorted(forms)))})"


def holding(phrases: Iterable[str]) -> str:
    """A text that has one of the phrases, as whole words."""
    return f"(.*[^A-Za-z0-9])?{any_of(phrases)}([^A-Za-z0-9].*)?"
