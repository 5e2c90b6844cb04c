"""The forms of an English word or phrase, from lemminflect's dictionary."""

import re
from functools import lru_cache

# The dictionary lacks "people" as a plural, and takes one modal verb for a tense of another.
_CORRECTED = {
    word: family
    for family in map(
        str.split,
        [
            "person persons people",
            "can cans canned canning",
            "will wills willed",
            *("could", "would", "may", "might", "shall", "should"),
        ],
    )
    for word in family
}
_FIRST_WORD = re.compile(r"^[^\W\d_]+(?= )")
_LAST_WORD = re.compile(r"(?:^| (?!(?:up|down|out|off|over|back)$))(?:[^\W\d_]+-)*([^\W\d_]+)$")


@lru_cache(maxsize=1 << 16)
def forms(phrase: str) -> tuple[str, ...]:
    """The phrase itself first. It inflects at one end: "picked up", "ice creams".

    A word with a capital, a digit or a sign is a name or a literal, and has one form.
    """
    found = [phrase]
    if first := _FIRST_WORD.match(phrase):
        found += [form + phrase[first.end() :] for form in _inflections(first[0])]
    if last := _LAST_WORD.search(phrase):
        found += [phrase[: last.start(1)] + form for form in _inflections(last[1])]
    return tuple(dict.fromkeys(found))


def caseless_forms(phrase: str) -> tuple[str, ...]:
    """For lists in which a first capital means nothing. "US" and "iPhone" still have one form."""
    return forms(re.sub(r"\S+", lambda w: w[0].lower() if w[0].istitle() else w[0], phrase))


def _inflections(word: str) -> list[str]:
    import lemminflect  # slow to import

    if not word.islower():
        return []
    if word in _CORRECTED:
        return _CORRECTED[word]
    # Each lemma under its own part of speech: "men" is no form of the verb "man".
    lemmas = [(x, tag) for tag, found in lemminflect.getAllLemmas(word).items() for x in found]
    if not lemmas:
        return _other_number(word)
    # A "saw" is no form of "see": a word that has an entry of its own keeps to that.
    own = [(lemma, tag) for lemma, tag in lemmas if lemma == word]
    tables = [lemminflect.getAllInflections(*entry) for entry in own or lemmas]
    found = (form for table in tables for spellings in table.values() for form in spellings)
    return [form.replace("eee", "ee") for form in found if form.isalpha()]  # it has "freeer"


def _other_number(word: str) -> list[str]:
    """A word that the dictionary lacks, such as "pub" or "selfies", is taken for a regular noun."""
    import lemminflect
    from spacy.lang.en.stop_words import STOP_WORDS

    def is_new_noun(form: str) -> bool:
        is_known = form in STOP_WORDS or lemminflect.getAllLemmas(form)
        return len(form) > 2 and bool(re.search("[aeiouy]", form)) and not is_known

    if re.search("[^isu]s$", word):
        other = re.sub("(?<=[cs]h|ss|.x)es$|s$", "", word)
    else:
        other = re.sub("(?<=[^aeiou])y$|(?<=[cs]h|.[sxz])$", _plural_stem, word) + "s"
    return [other] if is_new_noun(word) and is_new_noun(other) else []


def _plural_stem(ending: re.Match[str]) -> str:
    return "ie" if ending[0] else "e"
