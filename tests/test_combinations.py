"""Exact controls that some text meets are met together, and never refused."""

import pytest

from ctrlgen import InputError
from ctrlgen.controls import Wordlist
from ctrlgen.eval.combinations import combination
from ctrlgen.eval.generations import Generation
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.tasks.combinations import control, counts, note, targets
from ctrlgen.sampling.registry import parse_control
from ctrlgen.text.tokens import Tokens

ROUGH = {"steps": 2, "best_of": 1, "repair": 0, "temperature": 2, "seed": 0}
PHRASES = "wine,pasta,river,hotel,cheap food,great view,coffee shop,city centre,staff,children"


def test_the_sentence_behind_a_combination_meets_it_by_both_judges():
    for one in map(combination, range(200)):
        assert not one.missed_by(one.text) and one.missed_by("")
        assert one.missed_by("No") or one.missed_by("No " * 99)  # upper limits allow the first
        # A word list allows what the other controls require, so it cannot be asked alone.
        specs = [spec for spec in one.specs if not spec.startswith("wordlist=")]
        for spec, parsed in zip(specs, map(parse_control, specs), strict=True):
            assert parsed.check(Tokens(one.text)) is True
            assert parsed.check(Tokens("No")) is (spec not in one.missed_by("No"))


def test_the_sentence_behind_a_word_list_meets_it_beside_the_other_controls(e2e):
    listed = [one for one in map(combination, range(20)) if "wordlist=" in " ".join(one.specs)]
    assert len(listed) >= 5
    for one in listed:
        (score,) = e2e.score(one.text, [*map(control, one.specs)])
        assert all(verdict.satisfied for verdict in score.controls)
        assert any(spec.startswith("wordlist=") for spec in one.missed_by(f"{one.text} Yaks."))


@pytest.mark.parametrize("seed", range(20))
def test_every_sample_of_a_random_combination_passes_the_oracle(e2e, seed):
    one = combination(seed)
    for sample in e2e.generate([*map(control, one.specs)], **ROUGH):
        assert sample.satisfied and not one.missed_by(sample.text)


@pytest.mark.parametrize(
    "specs",
    [
        "words=10|word=9:great|include=with great service|include=cheap but|include=shop"
        "|keywords=cheap,be|include=great service|exclude=locate",
        "words=12|word=-10:fast|keywords=sell,customer,river,food",
        "chars=73|word=-4:Zoë|word=-8:Quillo",
        "include=low prices with|include=children for the|exclude=locate,be|include=family for"
        r"|regex=[A-Z][^,;]*[.!]|regex=.* gluten\-free[ .].*|include=and|include=A small"
        "|spelling=.{1,11}|words=-30|include=welcomes children|include=whole family for"
        "|include=prices with|chars=107-107|include=small restaurant welcomes|word=-6:9am"
        "|keywords=child,price,family,restaurant|keywords=Acme®|include=at low prices",
        "include=sells fast food|include=small restaurant|include=to customers and"
        "|include=fast food to|words=9-14|regex=[A-Z][^,;]*[.!]|chars=55-55|include=and"
        "|exclude=serve|word=9:and|include=customers and|keywords=sell,customer,restaurant,food"
        r"|spelling=.{1,10}|regex=.* C\#[ .].*",
        "words=17-17|infill=A ___|include=the city|include=a hotel at|word=-2:city"
        "|regex=[A-Z][^,;]*[.!]|keywords=child,city,restaurant,hotel|chars=-102|keywords=£20-25"
        "|include=near|include=welcomes|word=-8:Nando’s|include=small"
        "|exclude=serve,locate,price,sell,family,area,river,offer,cheap,pub,food|include=centre"
        "|include=❤️|spelling=.{1,10}",
    ],
)
def test_phrases_that_must_overlap_or_fill_the_room_are_not_refused(e2e, specs):
    assert e2e.generate(specs.split("|"), **ROUGH)[0].satisfied


def test_too_many_phrases_for_the_room_are_refused_with_the_limit_named(e2e):
    specs = ["exclude=bar", "words=-10", *(f"include={p}" for p in PHRASES.split(","))]
    with pytest.raises(InputError, match=r"words=-10.*no text meets them") as error:
        e2e.plan(specs)
    assert "exclude" not in str(error.value)


def test_the_page_counts_misses_and_refusals_apart():
    texts = [combination(0).text, "No", ""]
    generations = [Generation(target=i, text=text) for i, text in enumerate(texts)]
    outputs = Outputs(targets(range(3)), generations)
    assert {name: str(n) for name, n in counts(outputs).items()} == {
        "Misses": "1",
        "Wrong refusals": "1",
    }
    assert note(outputs) == "Misses: seeds 1. Wrong refusals: seeds 2."


def test_a_pattern_lends_a_word_list_its_words_and_not_their_join(lm):
    request = [Wordlist(["the"]), "regex=.*dog.*sings.*"]
    apart, joined = lm.score(["the dog sings.", "the dogsings."], request)
    assert apart.satisfied and not joined.satisfied
