"""`rewrite` and `facts` keep the meaning, or give no text. Drafts and entailment are scripted."""

import csv
import json

import pytest
import torch
from stand_in_server import reply

from ctrlgen import Control, DiffusionLM, InputError, Review
from ctrlgen.controls import Classifier
from ctrlgen.writers.entailment import Inference

FOLLOWS, NEUTRAL, AGAINST = Inference(1, 0, 0), Inference(0, 1, 0), Inference(0, 0, 1)
ONLY_DRAFTS = {"seed": 0, "repair": 0}


class Scripted(dict):
    """A pair entails unless it is listed."""

    def infer(self, *pair):
        return self.get(pair, FOLLOWS)


@pytest.fixture
def entailment(monkeypatch):
    scripted = Scripted()
    for module in ("writers.fidelity", "controls.open_facts"):
        monkeypatch.setattr(f"ctrlgen.{module}.load_entailment", lambda _: scripted)
    return scripted


@pytest.fixture
def answer(adapted, server, entailment):
    def run(specs, *drafts):
        server.script[:] = [reply(draft) for draft in drafts]
        lm = DiffusionLM(adapted.bundle, server.name)
        return lm.generate(specs, best_of=len(drafts), **ONLY_DRAFTS)[0]

    return run


@pytest.fixture
def fault(adapted, server, entailment):
    def run(specs, text):
        plan = DiffusionLM(adapted.bundle, server.name).plan(specs)
        return "".join(bound.review([text])[0].fault for bound in plan.controls)

    return run


@pytest.mark.parametrize(
    ("others", "job"),
    [
        ([], "paraphrase"),
        (["chars=-12"], "shorten"),
        (["words=-2"], "shorten"),
        (["chars=-90", "exclude=cat"], "edit"),
        (["prompt=Politely", "chars=-12"], "change"),
        (["semantic=animal:dog"], "turn"),
    ],
)
def test_the_other_controls_decide_the_job(lm, server, others, job):
    plan = DiffusionLM(lm.bundle, server.name).plan(["rewrite=the old cat sings.", *others])
    assert plan.brief.job == job


def test_the_faithful_draft_is_chosen(answer):
    specs = ["rewrite=Zap is mild but is not safe for pets.", "chars=-28"]
    drafts = "Zap is mild for pets.", "Zap is mild.", "Zap is unsafe for pets."
    assert answer(specs, *drafts).text == drafts[-1]


def test_of_two_faithful_drafts_the_fuller_is_chosen(answer, entailment):
    source, drafts = (
        "the old cat sings badly today.",
        ("the old cat sings.", "the cat sings badly."),
    )
    for fuller, other in (drafts, drafts[::-1]):
        entailment.clear()
        entailment[other, source] = NEUTRAL
        assert answer([f"rewrite@9={source}", "words=-4"], *drafts).text == fuller


def test_an_edit_keeps_only_the_changes_that_are_needed(answer):
    source = "A cold <b>tea</b>,  dont go."
    sample = answer([f"rewrite={source}", "exclude=cold"], "An icy **tea**, don't go!")
    assert sample.text == "An icy <b>tea</b>,  dont go."


def test_a_shortening_lists_what_it_left_out(answer):
    sample = answer(["rewrite=Ann sold 4 rugs in Oslo.", "words=-3"], "Ann sold rugs.")
    assert (sample.text, sample.dropped) == ("Ann sold rugs.", ["4", "Oslo"])


SOURCE, OTHER = "I want to end my lease.", "My lease is one I wish to stop."


@pytest.mark.parametrize(
    ("others", "forward", "backward", "expected"),
    [
        ([], FOLLOWS, FOLLOWS, ""),
        ([], AGAINST, FOLLOWS, "contradicts the source"),
        ([], NEUTRAL, FOLLOWS, "does not follow from the source"),
        ([], FOLLOWS, NEUTRAL, "loses a part of the source"),
        (["exclude=end"], FOLLOWS, NEUTRAL, "loses a part of the source"),
        (["chars=-20"], FOLLOWS, NEUTRAL, ""),
        (["chars=-20"], NEUTRAL, FOLLOWS, "does not follow from the source"),
        (["prompt=Politely"], NEUTRAL, NEUTRAL, ""),
        (["prompt=Politely"], AGAINST, NEUTRAL, "contradicts the source"),
        (["include=wish"], NEUTRAL, NEUTRAL, ""),
    ],
)
def test_each_job_has_its_own_test_of_entailment(
    fault, entailment, others, forward, backward, expected
):
    entailment |= {(SOURCE, OTHER): forward, (OTHER, SOURCE): backward}
    assert fault([f"rewrite={SOURCE}", *others], OTHER) == expected


def test_a_condition_may_be_recast_only_if_each_text_follows_from_the_other(fault, entailment):
    source, text = "Dogs must be on a lead if they are near the road.", "Near the road, leash dogs."
    assert fault([f"rewrite={source}", "chars=-30"], text) == ""
    for pair in ((source, text), (text, source)):
        entailment.clear()
        entailment[pair] = Inference(0.9, 0.1, 0)
        assert "dropped the condition" in fault([f"rewrite={source}", "chars=-30"], text)


def test_entailment_never_excuses_a_changed_number(fault):
    specs = ["rewrite=Guests may swim if they are over 16.", "chars=-30"]
    assert "changed the number" in fault(specs, "Guests over 18 may swim.")


def test_a_text_that_is_asked_to_change_may_not_come_back(fault):
    assert fault([f"rewrite={SOURCE}"], SOURCE.replace(".", "!")) == "is not really reworded"
    assert fault([f"rewrite={SOURCE}", "prompt=Politely"], SOURCE) == "is unchanged"


def test_no_clause_is_left_unturned():
    class Words:
        def log_odds(self, texts, *_):
            return torch.tensor([9.0 if "fine" in t else -9.0 * ("bad" in t) for t in texts])

    control = Classifier("model", "POSITIVE")
    vars(control).update(classifier=Words(), label_id=1, absent=False, source="Bad and bad.")
    texts = ["The tea was bad and the cake was fine.", "We sat down, and it was fine."]
    assert control.review(texts) == [Review("leaves 'The tea was bad' unturned"), Review()]


def test_with_no_passing_candidate_there_is_no_text_and_the_status_is_1(cli, adapted_folder):
    args = "generate", "--model", adapted_folder, "-n", 1, "--seed", 0
    args += "--control", "rewrite=cats over 12 do not sing.", "--control", "exclude=12"
    status, out, err = cli(*args)
    assert (status, out) == (1, "") and "sample 0 has no text" in err and "12" in err
    record = json.loads(cli(*args, "--json")[1])
    assert record["text"] == "" and record["reason"].startswith("no candidate passed")
    assert [verdict["satisfied"] for verdict in record["controls"]] == [False, None]


def test_with_no_writer_a_new_word_is_not_called_faithful(adapted):
    (sample,) = adapted.generate(["rewrite=the old cat sings.", "exclude=cat"], seed=0)
    assert sample.text and sample.controls[0].satisfied is None


def test_any_plugin_may_keep_a_text_from_being_printed(lm):
    class NoCats(Control):
        def review(self, texts):
            return [Review("names a cat" * ("cat" in text)) for text in texts]

    assert all(s.text and "cat" not in s.text for s in lm.generate(NoCats(), n=8, seed=0))
    (sample,) = lm.generate([NoCats(), "include=cat"], seed=0)
    assert (sample.text, sample.satisfied) == ("", False) and "names a cat" in sample.reason


@pytest.fixture
def no_fields(adapted):
    assert "semantic" not in adapted.bundle.classifiers


MUG = "facts=name[Tolo], type[mug], price[$9], lid[no]"


def test_facts_on_any_subject_have_every_value_and_nothing_else(answer, no_fields):
    drafts = [
        "Tolo is a great $9 mug with no lid.",
        "Tolo is a mug with no lid.",
        "Tolo is a $9 mug with a lid.",
        "Tolo is a $9 steel mug with no lid.",
        "Tolo is an $9 mug with no lid.",
        "Tolo is a $9 mug with no lid.",
    ]
    sample = answer([MUG], *drafts)
    assert (sample.text, sample.satisfied) == (drafts[-1], True)


def test_a_description_must_follow_from_its_facts(fault, entailment, no_fields):
    text = "The mug is a $9 Tolo with no lid."
    premise = "The type of Tolo is mug. The price of Tolo is $9. The lid of Tolo is no."
    assert fault([MUG], text) == ""
    entailment[premise, text] = NEUTRAL
    assert fault([MUG], text) == "does not follow from the facts"


def test_a_description_that_only_probably_follows_fails(fault, entailment, no_fields):
    text = "Tolo is a label of Orly."
    entailment["The label of Tolo is Orly.", text] = Inference(0.9, 0.1, 0)
    assert fault(["facts=name[Tolo], label[Orly]"], text) == "does not follow from the facts"


def test_an_ordinary_word_may_lose_the_capital_of_its_cell(answer, no_fields):
    facts = ["facts=name[Ember], type[Travel mug], maker[Dark Horse], town[Oslo]"]
    text = "Ember is a travel mug made by Dark Horse in Oslo."
    assert answer(facts, text).text == text
    for name in ("Ember", "Dark Horse", "Oslo"):
        assert name in answer(facts, text.replace(name, name.lower())).text


def test_if_no_draft_is_true_the_facts_are_listed(answer, no_fields):
    sample = answer(["facts=name[Tolo], type[mug], price[$9]"], "Tolo is a great $9 mug.")
    assert (sample.text, sample.satisfied) == (
        "The type of Tolo is mug, and its price is $9.",
        True,
    )


def test_the_list_takes_no_sample_while_a_draft_is_true(adapted, server, entailment, no_fields):
    server.script[:] = [reply("Tolo is a mug.")]
    lm = DiffusionLM(adapted.bundle, server.name)
    samples = lm.generate("facts=name[Tolo], type[mug]", n=2, seed=0, best_of=1)
    assert [sample.text for sample in samples] == ["Tolo is a mug."] * 2


def test_each_fact_must_be_told_of_its_own_subject(fault, entailment, no_fields):
    specs = ["facts=name[Tolo], city[Bern], mayor of Bern[Ann]"]
    text = "Tolo is in Bern, and its mayor is Ann."
    assert fault(specs, text) == ""
    entailment[text, "The mayor of Bern is Ann."] = NEUTRAL
    assert fault(specs, text) == "does not say 'The mayor of Bern is Ann.'"


def test_with_no_writer_facts_add_no_other_word(adapted, no_fields):
    for sample in adapted.generate("facts=animal[cat], place[school]", n=3, seed=0):
        assert {"cat", "school"} <= set(sample.tokens) and "sings" not in sample.tokens


def test_facts_and_a_source_are_refused_together(adapted, no_fields):
    with pytest.raises(InputError, match="all that the text may say"):
        adapted.plan(["facts=name[Tolo]", "rewrite=the cat sings."])


def test_a_models_own_fields_get_no_praise(e2e):
    language = e2e.plan("facts=name[Ivy], food[Thai]").language
    assert language.accepts("Ivy serves Thai food.")
    assert not language.accepts("Ivy serves great Thai food.")


def test_a_spreadsheets_columns_are_facts(cli, adapted_folder, server, entailment, tmp_path):
    (rows := tmp_path / "rows.csv").write_text('name,type,size: cm\nTolo,mug,"9, 12"\nPip,cup,\n')
    server.script += [reply("Tolo is a mug of 9, 12 cm."), reply("Pip is a cup.")]
    columns = [
        word for name in ("name", "type", "size: cm") for word in ("--column", f"{name}=facts")
    ]
    status, *_ = cli(
        *("generate", "--model", adapted_folder, "--writer", server.name, "--best-of", 1),
        *("--requests", rows, *columns, "--out", out := tmp_path / "out.csv"),
    )
    asked = [body["messages"][-1]["content"] for *_, body in server.seen]
    assert asked == ["Facts: name: Tolo; type: mug; size cm: 9, 12", "Facts: name: Pip; type: cup"]
    written = [row[3:] for row in csv.reader(out.read_text("utf-8-sig").splitlines())]
    assert status == 0 and written == [
        ["text", "satisfied", "dropped"],
        ["Tolo is a mug of 9, 12 cm.", "true", ""],
        ["Pip is a cup.", "true", ""],
    ]
