"""Metrics on cases worked out by hand, and the teacher on the toy grammar."""

import math
import pickle

import pytest
from joblib.externals.loky.backend.reduction import dumps

from ctrlgen import InputError
from ctrlgen.eval import labellers, measure, readings
from ctrlgen.eval.comparison import METRICS, summary
from ctrlgen.eval.figures import Figure
from ctrlgen.eval.generations import Generation, generate, in_turn
from ctrlgen.eval.goals import PosGoal, SemanticGoal, Target, asking, goal_of
from ctrlgen.eval.harness.task import Corpus
from ctrlgen.eval.meaning import expresses, welcomes_children
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.metrics import distinct_ngrams, tag_accuracy
from ctrlgen.eval.tasks import ablation, text
from ctrlgen.text.tokens import tokenize


def written(*texts, target=0):
    return [Generation(target=target, text=one) for one in texts]


def test_distinct_ngrams():
    assert distinct_ngrams(["abcde", "abcdf", "ab"]) == 3 / 4


def test_tags_are_cut_or_padded_to_the_target():
    assert tag_accuracy("ABX", "ABCD") == 0.5
    assert tag_accuracy("ABCD", "AB") == 1


def test_the_bootstrap_matches_the_binomial_interval():
    assert Figure.mean([0, 1] * 50).interval == pytest.approx((0.40, 0.60), abs=0.015)


def test_one_score_has_no_interval_and_equal_scores_have_a_point():
    assert [str(Figure.mean(v)) for v in ([], [0.5], [1, 1])] == ["–", "50.0", "100.0 (100–100)"]


def test_a_paired_difference_is_free_of_the_spread_between_targets():
    before = Figure.mean(i / 50 for i in range(40))
    after = Figure.mean(i / 50 + 0.01 for i in range(40))
    difference, interval = after.minus(before)
    assert difference == pytest.approx(0.01) and interval == pytest.approx((0.01, 0.01))
    assert after.minus(Figure.mean([before.value]))[1][0] < -0.03  # with no pairs, it is lost


def test_targets_are_resampled_whole_and_one_targets_samples_singly():
    several = Outputs([], in_turn(written("a", "b") + written("c", target=1)))
    assert several.texts == ["a", "c", "b"] and several.units() == [[0, 2], [1]]
    assert Outputs([], written("a", "b")).units() == [[0], [1]]


def test_the_commonest_opening_is_a_word_in_any_case():
    outputs = Outputs([], written("I ran.", '"I\'m here."', "i sat.", "We ran.", ""))
    assert text.commonest_opening(outputs)["Commonest opening"].value == 3 / 5


def test_a_repeat_is_of_a_content_word():
    outputs = Outputs([], written("The Cat saw a cat.", "The cat saw the dog."))
    assert ablation.repeats(outputs)["Repeats"].value == 0.5


def test_variety_is_within_a_target_and_relative_to_sentences_that_meet_it():
    varied = written("a b c d", "a b c d", "a b c e", "a b c f")
    human = [[*"wxyz"]] * 4 + [[*"longer"]]
    outputs = Outputs([asking("length=4")], [], varied=varied)
    figures = text.variety(Corpus(lambda: human), outputs)
    assert [figure.value for figure in figures.values()] == pytest.approx([3, 3 / 4, 3])
    assert figures["Different of 4"].interval[0] < 3 < figures["Different of 4"].interval[1]


def test_perplexity_is_relative_to_the_source_or_to_a_sentence_of_that_length(teacher):
    good, bad, longer = "the cat sleeps.", "cat the . sleeps", "two old dogs sing."
    corpus = Corpus(dev=lambda: [tokenize(longer), tokenize(good)])
    for target, human in [(Target([]), good), (Target([], tokenize(longer)), longer)]:
        (figure,) = text.relative_perplexity(
            corpus, Outputs([target], written(bad), teacher)
        ).values()
        assert figure.value == pytest.approx(
            teacher.perplexity([bad]) / teacher.perplexity([human])
        )
    with_empty = measure.perplexity(Outputs([], written(good, ""), teacher))["Perplexity"]
    assert with_empty.value == pytest.approx(teacher.perplexity([good]))


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("It is family-friendly.", True),
        ("It isn't cheap, but kids are welcome.", True),
        ("It is not only kid friendly but cheap.", True),
        ("A non family friendly pub.", False),
        ("Children are not allowed.", False),
        ("An adults only pub.", False),
        ("A child-free pub.", False),
        ("A kid friendly pub. It is not child friendly.", None),
        ("Not a cheap pub.", None),
    ],
)
def test_yes_and_no_go_by_meaning(said, verdict):
    assert welcomes_children(tokenize(said)) is verdict


def test_other_values_are_whole_tokens():
    assert expresses(tokenize("It costs £20-25."), "priceRange", "£20-25")
    assert not expresses(tokenize("It is highly rated."), "customer rating", "high")


def test_the_teachers_perplexity_nears_the_grammars_own(teacher):
    # "the cat sleeps ." has chance 1/2 · 1/2 · 1/3 · 1/2 · 1/2 · 1/2, over five predictions.
    good, bad = "the cat sleeps.", "cat the . sleeps"
    assert teacher.perplexity([good]) == pytest.approx(96 ** (1 / 5), rel=0.15)
    assert teacher.perplexity([bad]) > 20
    assert teacher.perplexity([good, ""]) == math.inf


def test_measuring_tells_steered_text_from_unsteered(lm, teacher):
    targets = [asking(f"length={n}", "include=shy") for n in (5, 7)]
    outputs = [
        Outputs(targets, generate(lm, dict(enumerate(targets)), 5, 0, **settings), teacher)
        for settings in ({}, {"constraints": False, "guidance_steps": 0, "best_of": 1, "repair": 0})
    ]
    steered, unsteered = (measure.measure(one, METRICS) for one in outputs)
    assert steered["include"].value == steered["length"].value == 1
    assert unsteered["include"].value < 0.7
    assert [steered[n].value for n in ("Length", "… deviation", "Verdict agrees")] == [6, 1, 1]
    assert "| mix | 10 / 2 | length 100.0 (100–100);" in summary({"mix": outputs[0]})


def test_characters_are_judged_as_they_were_written():
    tokens = Generation(target=0, text="a  cat .").tokens
    assert goal_of("chars=8").met(tokens) and not goal_of("chars=6").met(tokens)
    with pytest.raises(InputError, match="no check of its own"):
        goal_of("rewrite=a cat.")


def test_the_papers_substring_score_is_kept_beside_the_strict_one():
    scores = SemanticGoal({"familyFriendly": "no"}).scores([["not", "cheap"], ["adults", "only"]])
    assert scores == {"semantic": 0.5, "substring": 0.5}


def test_answers_count_as_read_only_once_all_of_them_are(tmp_path, monkeypatch):
    monkeypatch.setattr(readings, "FILED", tmp_path / "filed.tsv")
    monkeypatch.setattr(readings, "UNREAD", unread := tmp_path / "unread.tsv")
    targets = [Target([], context="Ice! ___"), Target([], context="___")]
    outputs = Outputs(targets, written('She *fell* "hard".') + written("He.", target=1))

    def figures():
        metrics = map(readings.reading, ["grammatical", "fits"])
        return [str(figure) for figure in measure.measure(outputs, metrics).values()]

    def read(start, answer):
        lines = unread.read_text().splitlines(keepends=True)
        unread.write_text("".join(answer * (start in line[:34]) + line for line in lines))
        return len(readings.file_answers()), figures()

    assert figures() == ["–", "–"] and unread.read_text().count("Ice!") == 1
    assert read("She", "yes") == (2, ["–", "–"])
    assert read("He.", "no") == (0, ["50 (0–100)"] * 2)
    assert readings.labels("fits", outputs) == [True, False]
    assert "Ice" not in readings.FILED.read_text()


def test_a_goal_can_go_to_a_worker_with_its_judges():
    judges = {"sm": labellers.SECOND_TAGGER, "tags": labellers.TAGGER, "tree": labellers.PARSER}
    goal = PosGoal(["DET"], beside={name: (judge, ["DET"]) for name, judge in judges.items()})
    sent = pickle.loads(dumps(goal))
    assert (sent.spec, list(sent.beside)) == (goal.spec, list(judges))
