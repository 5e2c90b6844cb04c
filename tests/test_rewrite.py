"""Controls that start from a sentence of the user's: `rewrite` and `like`."""

import pytest
import toy
from toy import share

from ctrlgen import InputError, check_control
from ctrlgen.controls import Like, Rewrite
from ctrlgen.models.state import Evaluations
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.draft import draft
from ctrlgen.sampling.rng import Key
from ctrlgen.text.tokens import tokenize

TEXT = "the old dogs at school sing badly."


def kept(sample):
    """The share of TEXT's tokens."""
    return share(token in sample.tokens for token in tokenize(TEXT))


def test_rewrite_keeps_the_contract(lm):
    assert check_control(Rewrite(TEXT), lm) is None


@pytest.mark.parametrize("other", ["chars=-60", "exclude=cats", "pos=DET,..."])
def test_a_text_that_already_complies_comes_back_as_typed(lm, other):
    typed = "the  Café’s dogs sing   badly."
    samples = lm.generate([Rewrite(typed), other], n=2, seed=0)
    assert [(sample.text, sample.satisfied) for sample in samples] == [(typed, True)] * 2


def test_alone_it_says_something_like_it_in_other_words(lm):
    samples = lm.generate(Rewrite(TEXT), n=8, seed=0)
    assert all(sample.text != TEXT and sample.satisfied for sample in samples)
    assert share(toy.grammatical(s.tokens) and kept(s) >= 0.5 for s in samples) >= 0.75


def test_it_is_shortened_by_leaving_words_out(lm):
    samples = lm.generate([Rewrite(TEXT), "chars=-24"], n=8, seed=0)
    assert all(len(sample.text) <= 24 and sample.satisfied for sample in samples)
    assert share(toy.grammatical(s.tokens) and kept(s) >= 0.5 for s in samples) >= 0.75


def test_a_cut_that_breaks_the_sentence_scores_below_one_that_does_not(lm):
    (rewrite,) = lm.plan([Rewrite(TEXT), "chars=-30"]).control.parts[:1]
    same, sound, broken = rewrite.score(
        [TEXT, "the old dogs sing badly.", "the old dogs at school."]
    )
    assert same == pytest.approx(0, abs=1e-3) and same > sound > broken


def test_a_text_longer_than_the_canvas_can_be_scored_against_it(lm):
    (score,) = lm.score(" ".join([TEXT] * 5), [Rewrite(TEXT), "exclude=cats"])
    assert [verdict.satisfied for verdict in score.controls] == [None, True]


def test_the_capital_goes_to_the_word_that_comes_first(e2e):
    samples = e2e.generate(["rewrite=However, prices are high.", "chars=-16"], n=2, seed=0)
    assert [sample.text for sample in samples] == ["Prices are high."] * 2


def test_a_banned_word_goes_and_the_rest_stays(lm):
    samples = lm.generate([Rewrite(TEXT), "exclude=school"], n=8, seed=0)
    assert all("school" not in sample.text and sample.satisfied for sample in samples)
    assert share(sample.text == TEXT.replace("school", "home") for sample in samples) >= 0.75


def test_a_word_that_the_model_lacks_survives_an_edit(adapted):
    samples = adapted.generate(["rewrite=the old axolotl sings.", "exclude=old"], n=4, seed=0)
    assert all("axolotl" in sample.tokens and "old" not in sample.tokens for sample in samples)


def test_an_edit_may_only_delete_beside_a_required_word(adapted):
    plan = adapted.plan("include=dogs")
    text = plan.language.alphabet.vocabulary.encode(tokenize("the dogs sing."))
    shorter = Candidate.of(plan, Key(0, 0, 0, 0, turn=1, edit=1), Evaluations(), text)
    assert draft([shorter]) == [shorter] and shorter.calls == Evaluations()


def test_the_weight_sets_how_close_it_stays(lm):
    def closeness(weight):
        samples = lm.generate([weight * Rewrite(TEXT), "exclude=old"], n=12, seed=0)
        return sum(map(kept, samples)) / len(samples)

    assert closeness(1) >= 0.85 > closeness(0.001) + 0.1


def test_like_keeps_the_shape_and_none_of_the_content(lm):
    samples = lm.generate(Like(TEXT), n=8, seed=0)
    assert all({"old", "dogs", "school", "sing"}.isdisjoint(sample.tokens) for sample in samples)
    shape = toy.chart(tokenize(TEXT))
    assert (
        share(toy.grammatical(s.tokens) and toy.chart(s.tokens) == shape for s in samples) >= 0.75
    )


def test_like_reads_a_word_that_the_model_lacks(adapted):
    (sample,) = adapted.generate("like=the shy axolotl sings.", seed=0)
    assert len(sample.tokens) == 5 and "axolotl" not in sample.tokens


@pytest.mark.parametrize(
    ("specs", "complaint"),
    [
        (["rewrite= "], "give a text"),
        (["like= "], "give a sentence"),
        (["rewrite=" + "the cat " * 8], "at most 14"),
        (["like=" + "the cat " * 8], "at most 14"),
        (["rewrite=the cat sings.", "rewrite=two cats sing."], "each give a text to start from"),
        (["like=the cat sings.", "length=9"], "'length=9' contradicts 'like="),
    ],
)
def test_what_cannot_be_done_is_refused(lm, specs, complaint):
    with pytest.raises(InputError, match=complaint):
        lm.plan(specs)
