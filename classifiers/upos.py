"""Universal part-of-speech tags, and the spaCy pipeline that assigns them to text."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ctrlgen.errors import CtrlgenError, InputError, unknown

TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
PIPELINE = "en_core_web_md"

# Penn Treebank tags, with the universal tags that each can stand for.
_PENN = {
    "CC": "CCONJ",
    "CONJ": "CCONJ",  # its name in the first universal set
    "CD": "NUM",
    "DT PDT": "DET",
    "EX PRP PRP$ WP WP$": "PRON",
    "FW LS": "X",
    "IN": "ADP SCONJ",
    "JJ JJR JJS": "ADJ",
    "MD": "AUX",
    "NN NNS": "NOUN",
    "NNP NNPS": "PROPN",
    "POS TO": "PART",
    "RB RBR RBS": "ADV",
    "RP": "ADP",
    "UH": "INTJ",
    "VB VBD VBG VBN VBP VBZ": "VERB AUX",
    "WDT": "PRON DET",
    "WRB": "ADV SCONJ",
    ". : HYPH -LRB- -RRB- `` ''": "PUNCT",
    "$": "SYM",
}
_MEANINGS = {tag: [tag] for tag in TAGS} | {
    penn: universal.split() for names, universal in _PENN.items() for penn in names.split()
}


def is_tag_name(name: str) -> bool:
    return name.upper() in _MEANINGS or not name[:1].isalpha()


def universal_tag(name: str) -> str:
    """The tag that a user means, by its name in any case or by an unambiguous Penn tag."""
    meanings = _MEANINGS.get(name.upper())
    if meanings is None:
        raise unknown("tag", name, TAGS)
    if len(meanings) > 1:
        raise InputError(
            f"the Penn tag {name} can mean {' or '.join(meanings)}. Write one of those."
        )
    return meanings[0]


@cache
def pipeline(name: str = PIPELINE) -> Any:
    import spacy

    try:
        return spacy.load(name, exclude=["parser", "ner", "lemmatizer"])
    except OSError as error:
        raise CtrlgenError(
            f"tagging text needs spaCy's {name}. Run: python -m spacy download {name}"
        ) from error


def spacy_tags(sentences: Sequence[Sequence[str]], name: str = PIPELINE) -> list[list[str]]:
    """One tag a token. The tokens are taken as they are, not split again."""
    from spacy.tokens import Doc

    nlp = pipeline(name)
    docs = nlp.pipe((Doc(nlp.vocab, words=list(tokens)) for tokens in sentences), batch_size=256)
    return [[token.pos_ if token.pos_ in TAGS else "X" for token in doc] for doc in docs]
