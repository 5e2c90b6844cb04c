"""Metrics on cases worked out by hand, and the teacher on the toy grammar."""

import math
import pickle

import pytest

from ctrlgen import InputError
from ctrlgen.eval import labellers, readings
from ctrlgen.eval.comparison import control_table
from ctrlgen.eval.generations import Generation, generate
from ctrlgen.eval.goals import PosGoal, SemanticGoal, Target, goal_of
from ctrlgen.eval.meaning import expresses, welcomes_children
from ctrlgen.eval.measure import Score, measure
from ctrlgen.eval.metrics import bootstrap_interval, distinct_ngrams, tag_accuracy
from ctrlgen.eval.quality import storytelling
from ctrlgen.eval.quality.report import timing_notes
from ctrlgen.text.tokens import tokenize


def test_distinct_ngrams():
    assert distinct_ngrams(["abcde", "abcdf", "ab"]) == 3 / 4


def test_tags_are_cut_or_padded_to_the_target():
    assert tag_accuracy("ABX", "ABCD") == 0.5
    assert tag_accuracy("ABCD", "AB") == 1


def test_the_bootstrap_matches_the_binomial_interval():
    assert bootstrap_interval([0, 1] * 50) == pytest.approx((0.40, 0.60), abs=0.015)


def test_one_score_has_no_interval_and_equal_scores_have_a_point():
    assert (str(Score.of([0.5])), str(Score.of([1, 1]))) == ("50.0", "100.0 (100–100)")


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
    good, bad = "the cat sleeps.", "cat the . sleeps"
    assert teacher.perplexity([good]) == pytest.approx(96 ** (1 / 5), rel=0.15)
    assert teacher.perplexity([bad]) > 20
    assert teacher.perplexity([good, ""]) == math.inf


def test_measuring_tells_steered_text_from_unsteered(lm, teacher):
    targets = [Target([goal_of(f"length={n}"), goal_of("include=shy")]) for n in (5, 7)]
    steered, unsteered = (
        measure(targets, generate(lm, targets, 5, 0, **settings), teacher)
        for settings in ({}, {"constraints": False, "guidance_steps": 0, "best_of": 1, "repair": 0})
    )
    assert steered.scores["include"].mean == steered.scores["length"].mean == 1
    assert unsteered.scores["include"].mean < 0.7
    assert (steered.length_mean, steered.length_deviation, steered.verdict_agreement) == (6, 1, 1)
    assert "| mix | 10 / 2 | length 100.0 (100–100);" in control_table({"mix": steered})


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
    answers, gaps = {"ann": 'She *fell* "hard".', "bob": "He."}, {"ann": "Ice! ___", "bob": "___"}
    overlaps = {"BLEU-4": Score(mean=0.0704, interval=(0.06, 0.08))}
    report = storytelling.StoryReport(
        model="m", machine="cpu", results={}, answers=answers, drafts={"any": {"bob": "He."}}
    )

    def read(start, answer):
        lines = unread.read_text().splitlines(keepends=True)
        unread.write_text("".join(answer * (start in line[:25]) + line for line in lines))
        return readings.file_answers(), storytelling.markdown(report, overlaps, gaps)

    storytelling.markdown(report, overlaps, gaps)
    left, page = read("She", "yes")
    assert left == 2 and "| 7.0 (6–8) | – | – |" in page
    assert r'| ann | She \*fell\* "hard". | yes | yes |' in page
    left, page = read("He.", "no")
    assert left == 0 and "| 7.0 (6–8) | 50% | 50% |" in page and "| any | 0% |" in page
    assert "Ice" not in readings.FILED.read_text()


def test_each_dev_row_keeps_the_machine_that_timed_it():
    machines = {"pos": "1 thread", "span": "2 threads", "tree": "1 thread"}
    assert timing_notes(machines) == "- pos, tree: 1 thread.\n- span: 2 threads."


def test_a_goal_can_go_to_a_worker_with_its_judges():
    judges = {"sm": labellers.SECOND_TAGGER, "tags": labellers.TAGGER, "tree": labellers.PARSER}
    goal = PosGoal(["DET"], beside={name: (judge, ["DET"]) for name, judge in judges.items()})
    sent = pickle.loads(pickle.dumps(goal))
    assert (sent.spec, list(sent.beside)) == (goal.spec, list(judges))
