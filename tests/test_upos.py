"""Penn tags, and what spaCy is given to tag."""

import pytest
import spacy

from ctrlgen import CtrlgenError, InputError
from ctrlgen.classifiers import upos
from ctrlgen.text.tokens import tokenize


@pytest.mark.parametrize("tag", [",", ".", ":", "(", "-RRB-", "``", "''", "HYPH", "nfp"])
def test_penn_punctuation_is_punct(tag):
    assert upos.universal_tag(tag) == "PUNCT"


@pytest.mark.parametrize(
    ("tag", "meanings"), [("RB", "ADV or PART"), ("TO", "PART or ADP"), ("WP$", "PRON or DET")]
)
def test_a_penn_tag_with_two_meanings_is_refused(tag, meanings):
    with pytest.raises(InputError, match=meanings):
        upos.universal_tag(tag)


def test_penn_tags_mean_what_the_tagger_makes_of_them():
    pytest.importorskip(upos.PIPELINE)
    rules = upos.pipeline().get_pipe("attribute_ruler").patterns
    given = {
        (token["TAG"], rule["attrs"]["POS"])
        for rule in rules
        for token in (pattern[rule["index"]] for pattern in rule["patterns"])
        # Rules about dependencies never fire: the pipeline is loaded without its parser.
        if "POS" in rule["attrs"] and "TAG" in token and "DEP" not in token
    }
    tags = upos.pipeline().get_pipe("tagger").labels
    missed = {(t, pos) for t, pos in given if t in tags and pos not in upos._MEANINGS.get(t, ())}
    assert missed == {("NN", "PRON"), ("_SP", "SPACE"), ("_SP", "X")}


def test_the_tagger_reads_the_printed_text(monkeypatch):
    nlp, read = spacy.blank("en"), []
    monkeypatch.setattr(nlp, "pipe", lambda docs, **_: read.extend(docs) or read)
    monkeypatch.setattr(upos, "pipeline", lambda name: nlp)
    texts = ["It isn't family-friendly (yet), at £20.", ""]
    upos.spacy_tags([tokenize(text) for text in texts])
    assert [doc.text for doc in read] == texts


def test_a_missing_pipeline_says_how_to_get_it():
    with pytest.raises(CtrlgenError, match=r"spacy download en_none.*spacy-model-en_none"):
        upos.pipeline("en_none")
