"""benepar behind its adapter, the stand-in's trainer, and the treebank reader."""

import pytest
import toy

from ctrlgen import CtrlgenError
from ctrlgen.classifiers.charts import Chart
from ctrlgen.classifiers.constituency import Benepar, input_sentence
from ctrlgen.classifiers.parser import PLACES, ChartParser
from ctrlgen.eval import standin
from ctrlgen.eval.corpora import masc
from ctrlgen.eval.metrics import bracket_f1
from ctrlgen.eval.rebuild.parser import fit
from ctrlgen.training.task import TrainConfig

TREEBANK = """
( (CODE <begin>))

( (S (NP-SBJ-1 (-NONE- *PRO*))
     (EDITED (NP (PRP I)))
     (VP (VB Go) (CODE {COM:note}) (-LRB- -LRB-)
         (ADVP-TMP=2 (RB now)))))

( (NP (NN unbalanced))
"""


def test_the_treebank_loses_markup_traces_and_function_tags():
    (tree,) = masc.read_trees(TREEBANK, "file")
    assert tree.tokens == ["I", "Go", "(", "now"]
    assert str(tree.chart) == "(S (NP *) (VP * * (ADVP *)))"


def test_no_spoken_file_is_held_out():
    assert {masc.part_of(file) for file in masc.SPOKEN} == {"train"}
    assert {masc.part_of(f"file{i}") for i in range(100)} == {"train", "dev", "test"}


def test_bracket_f1_by_hand():
    wanted = Chart.parse("(S (NP *) (VP * (PRT *)) *)")
    found = Chart.parse("(S (NP *) (S (VP * (ADVP *))) *)")  # all four, and one more
    assert bracket_f1([(found, wanted)]) == 8 / 9
    assert bracket_f1([(found, wanted), (Chart.parse("(NP * * * *)"), wanted)]) == 8 / 14


def test_a_role_is_a_tokens_place_in_its_smallest_phrase(lm):
    parser = ChartParser.load(lm.bundle, "parser")
    cells = parser.cells(Chart.parse("(S (NP * * *) (VP *) *)"), 7)
    labels = ["NP", "NP", "NP", "VP", "S"]
    kinds = [int(parser.kinds[parser.index[label]]) for label in labels]
    roles = [divmod(role, PLACES) for role in parser.roles_of(cells[None])[0, 1:6].tolist()]
    assert roles == list(zip(kinds, [1, 0, 2, 3, 2], strict=True))


def test_a_stand_in_learns_and_loads_through_benepar(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    train, test = (
        [masc.Parsed(tokens, toy.chart(tokens), "") for tokens in toy.corpus(size, seed)]
        for size, seed in [(300, 0), (20, 1)]
    )
    training = TrainConfig(steps=120, batch_tokens=128, warmup_steps=10, adam_rate=0.008)
    weights = fit(train, test, training, encoder, progress=False)
    assert not any("word_embeddings" in name for name in weights.tensors)
    (tmp_path / "parser").write_bytes(weights.to_bytes())

    parser = standin.load_stand_in(tmp_path / "parser")
    *charts, empty, odd = parser.parse([*(tree.tokens for tree in test), [], ["(", "*"]])
    assert bracket_f1(zip(charts, (tree.chart for tree in test), strict=True)) > 0.9
    assert (empty.length, odd.length) == (0, 2) and "stand-in" in parser.name

    unread = "\u200b\ufffd\u00ad\u0301\x00\ue000\ufeff"
    sentences = [s for c in unread for s in ([c], ["the", c, "cat"], ["cat", c], [f"{c}cat{c}"])]
    assert [chart.length for chart in parser.parse(sentences)] == [*map(len, sentences)]


def test_benepar_is_given_the_printed_spacing():
    sentence = input_sentence(["It", "is", "n't", "(", "cheap", ")", "."])
    assert sentence.space_after == [True, False, True, False, False, False, False]


def test_a_missing_model_says_how_to_get_it():
    with pytest.raises(CtrlgenError, match=r"benepar\.download\('benepar_none'\)"):
        Benepar("benepar_none")
