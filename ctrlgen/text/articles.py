"""The indefinite article."""

import re
import unicodedata

_VOWEL_SOUND = re.compile(
    r"[FHLMNRSX](?![a-z]|[A-Z]{3})|8|1[18](?!\d)"  # letters that are spelt out, and numbers
    r"|(?!U(?![a-z]|[A-Z]{3}))"
    r"(?i:h(?:our|onest|ono|eir)|(?!eu|ewe|once|one\b|uk|u[^aeioun][aeiou]|uni(?![nmd]))[aeiou])"
)


def article(value: str) -> str:
    """English "a" or "an", by the sound that the spelling suggests."""
    plain = re.sub(r"^[\W_]+|[\u0300-\u036f]", "", unicodedata.normalize("NFKD", value))
    return "an" if _VOWEL_SOUND.match(plain) else "a"
