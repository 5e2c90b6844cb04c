"""The forms of an English word, from lemminflect's dictionary."""

from functools import lru_cache


@lru_cache(maxsize=1 << 16)
def forms(word: str) -> tuple[str, ...]:
    """The word itself first. One that the dictionary lacks is taken for a noun."""
    import lemminflect  # slow to import

    folded = word.lower()
    lemmas = sorted(
        {lemma for found in lemminflect.getAllLemmas(folded).values() for lemma in found}
    )
    if not lemmas and not (word.isalpha() and word.islower()):
        return (word,)  # a name, a number or a mark
    # A "saw" is no form of "see": a word that has an entry of its own keeps to that.
    tables = [lemminflect.getAllInflections(w) for w in ([folded] if folded in lemmas else lemmas)]
    tables = tables or [lemminflect.getAllInflectionsOOV(folded, "NOUN")]
    found = (form for table in tables for spellings in table.values() for form in spellings)
    return tuple(dict.fromkeys([word, *filter(str.isalpha, found)]))
