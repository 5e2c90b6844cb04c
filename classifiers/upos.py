"""Universal part-of-speech tags, and the spaCy pipeline that assigns them to text."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ctrlgen.errors import CtrlgenError, InputError, unknown
from ctrlgen.text.tokens import spaces

TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
PIPELINE = "en_core_web_md"

# Penn Treebank tags, with the universal tags that our tagger gives their words. NN is a noun here,
# though it also covers a dozen pronouns such as "something".
_PENN = {
    "CC": "CCONJ",
    "CONJ": "CCONJ",  # its name in the first universal set
    "CD": "NUM",
    "DT PDT": "DET",
    "EX PRP PRP$ WP": "PRON",
    "ADD FW GW LS XX": "X",
    "IN": "ADP SCONJ",
    "AFX JJ JJR JJS": "ADJ",
    "MD": "AUX",
    "NN NNS": "NOUN",
    "NNP NNPS": "PROPN",
    "POS": "PART",
    "RB": "ADV PART",  # "not"
    "RBR RBS": "ADV",
    "RP": "ADP",
    "TO": "PART ADP",  # the treebank has it for the preposition too
    "UH": "INTJ",
    "VB VBD VBG VBN VBP VBZ": "VERB AUX",
    "WDT WP$": "PRON DET",
    "WRB": "ADV SCONJ",
    ". , : ( ) `` '' \" HYPH NFP -LRB- -RRB- -LSB- -RSB- -LCB- -RCB-": "PUNCT",
    "$ #": "SYM",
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
            f"tagging text needs spaCy's {name}. Run `python -m spacy download {name}`, which "
            f"fetches it from GitHub, or install conda-forge's spacy-model-{name}."
        ) from error


def spaces_after(tokens: Sequence[str]) -> list[bool]:
    """Whether a space follows each token in print. Taggers and parsers expect real spacing."""
    return [bool(space) for space in [*spaces(tokens), ""][1:]]


def spacy_tags(sentences: Sequence[Sequence[str]], name: str = PIPELINE) -> list[list[str]]:
    """A tag for each token. The tokens are taken as they are, not split again."""
    from spacy.tokens import Doc

    nlp = pipeline(name)
    untagged = (Doc(nlp.vocab, list(tokens), spaces_after(tokens)) for tokens in sentences)
    docs = nlp.pipe(untagged, batch_size=256)
    return [[token.pos_ if token.pos_ in TAGS else "X" for token in doc] for doc in docs]
