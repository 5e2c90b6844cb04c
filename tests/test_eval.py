"""Metrics on cases worked out by hand, and the teacher on the toy grammar."""

import math

import pytest
import toy

from ctrlgen.eval import targets
from ctrlgen.eval.meaning import expresses, welcomes_children
from ctrlgen.eval.measure import measure
from ctrlgen.eval.metrics import bootstrap_interval, distinct_ngrams, tag_accuracy
from ctrlgen.eval.report import Report, markdown
from ctrlgen.eval.teacher import Teacher, TeacherConfig
from ctrlgen.model.trunk import TrunkConfig
from ctrlgen.text.tokens import tokenize
from ctrlgen.training.task import TrainConfig


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    config = TeacherConfig(trunk=TrunkConfig(hidden=32, layers=2, heads=2), dropout=0)
    training = TrainConfig(steps=300, batch_tokens=400, validate_every=100, keep_best=True)
    path = tmp_path_factory.mktemp("teacher") / "teacher.safetensors"
    Teacher.fit(toy.corpus(2000), toy.corpus(50, 1), config, training, progress=False).save(path)
    return Teacher.load(path)


def test_distinct_ngrams():
    assert distinct_ngrams(["abcde", "abcdf", "ab"]) == 3 / 4


def test_tags_are_cut_or_padded_to_the_target():
    assert tag_accuracy("ABX", "ABCD") == 0.5
    assert tag_accuracy("ABCD", "AB") == 1


def test_the_bootstrap_matches_the_binomial_interval():
    assert bootstrap_interval([0, 1] * 50) == pytest.approx((0.40, 0.60), abs=0.015)


@pytest.mark.parametrize(
    ("text", "verdict"),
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
def test_yes_and_no_go_by_meaning(text, verdict):
    assert welcomes_children(tokenize(text)) is verdict


def test_other_values_are_whole_tokens():
    assert expresses(tokenize("It costs £20-25."), "priceRange", "£20-25")
    assert not expresses(tokenize("It is highly rated."), "customer rating", "high")


def test_the_teachers_perplexity_nears_the_grammars_own(teacher):
    # "the cat sleeps ." has chance 1/2 · 1/2 · 1/3 · 1/2 · 1/2 · 1/2, over five predictions.
    good, bad = ["the", "cat", "sleeps", "."], ["cat", "the", ".", "sleeps"]
    assert teacher.perplexity([good]) == pytest.approx(96 ** (1 / 5), rel=0.15)
    assert teacher.perplexity([bad]) > 20
    assert teacher.perplexity([good, []]) == math.inf


def test_measuring_tells_steered_text_from_unsteered(lm, teacher):
    goals = [
        targets.Target([targets.length(n), targets.phrase("include", ["shy"])]) for n in (5, 7)
    ]
    steered = measure(lm, teacher, goals, 5)
    unsteered = measure(lm, teacher, goals, 5, guidance_steps=0, best_of=1, repair=0)
    assert steered.scores["include"].mean == steered.scores["length"].mean == 1
    assert unsteered.scores["include"].mean < 0.7
    assert (steered.length_mean, steered.length_deviation, steered.verdict_agreement) == (6, 1, 1)
    human = dict.fromkeys(
        ["train perplexity", "dev perplexity", "length mean", "length deviation"], 1
    )
    report = Report(model="toy", machine="", judges="", human=human, results={"mix": steered})
    assert "| mix | 10 / 2 | length within 2 100.0 (100–100);" in markdown(report)
