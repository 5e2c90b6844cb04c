"""Overlap with references, on cases worked out by hand."""

import itertools

import pytest
import sacrebleu
import torch

from ctrlgen.eval.benchmarks.bertscore import bert_score
from ctrlgen.eval.benchmarks.overlap import bleu, cider, rouge_l


def test_bleu_by_hand():
    assert bleu(["a b c d e"], [["a b c d x"]]).value == pytest.approx((1 / 5) ** (1 / 4))


def test_bleu_is_the_corpus_score_with_an_interval_over_texts():
    texts = ["a b c d e", "p q r s", "m n"]
    references = [["a b c d e", "a b"], ["p q r x y z"], ["m o", "m n o p"]]
    streams = list(itertools.zip_longest(*references))
    score = bleu(texts, references)
    assert 100 * score.value == pytest.approx(sacrebleu.corpus_bleu(texts, streams).score)
    # One draw in 27 is the exact match thrice, and one is the text with no 4-gram thrice.
    assert score.interval == pytest.approx((0, 1))


def test_rouge_takes_precision_and_recall_from_different_references():
    # The first has the best recall, 1, and the second the best precision, 3/4.
    score = rouge_l(["a b c d"], [["a", "a b c x y z"]])
    assert score.value == pytest.approx(2.44 * 0.75 / (1 + 1.44 * 0.75))


def test_cider_by_hand():
    # One exact match, worth 10, and a text whose only hit is one of two equally rare words.
    texts, references = ["a b c d", "x q"], [["a b c d"], ["x y"]]
    assert cider(texts, references).value == pytest.approx((10 + 10 * (1 / 2) / 4) / 2)


@pytest.mark.parametrize("metric", [bleu, rouge_l, cider])
@pytest.mark.parametrize("text", ["A B C D", "a, b, c, d.", ""])
def test_case_and_attached_marks_make_another_word(metric, text):
    assert metric([text, "y"], [["a b c d"], ["z"]]).value == 0


def test_bertscore_reads_a_first_word_as_it_does_any_other(tmp_path):
    from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", "a", "b", "Ġa", "Ġb"]
    vocabulary, merges = {piece: i for i, piece in enumerate(pieces)}, [("Ġ", "a"), ("Ġ", "b")]
    RobertaTokenizer(vocabulary, merges, model_max_length=16).save_pretrained(tmp_path)
    torch.manual_seed(0)
    size = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    network = RobertaModel(RobertaConfig(vocab_size=len(pieces), **size))
    network.embeddings.position_embeddings.weight.data.zero_()  # so that order cannot matter
    network.save_pretrained(tmp_path)
    assert bert_score(["a b"], [["b a"]], str(tmp_path), 1).value == pytest.approx(1)
    assert bert_score(["a a"], [["b b"]], str(tmp_path), 1).value < 0.9
    assert bert_score(["a b"], [["a", "b a", "b"]], str(tmp_path), 1).value == pytest.approx(1)
