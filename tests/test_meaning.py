"""The rules that hold a text to its source or facts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlgen.writers.meaning.details import details
from ctrlgen.writers.meaning.facts import facts_faults, listed
from ctrlgen.writers.meaning.rewrite import (
    breaks_off,
    dropped,
    essential_words,
    is_reworded,
    rewrite_faults,
)

JOBS = "paraphrase", "shorten", "change"
SPRAY = "Dermaq gel is mild and soothing but is not suitable for babies under 2."
REFUND = "Exchanges are not offered for coats that were sold more than ninety days ago."
LADDER = "You can borrow the van if you show a licence."


def faults(source, text, job="shorten", **options):
    return {f"{f.change} {f.kind}" for f in rewrite_faults(source, text, job, **options)}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("The bill for 780 euros is due on 4 June.", "The €780 bill must be paid by June 4th."),
        ("It takes twenty-five minutes.", "It is a 25-minute job."),
        ("We sold two hundred and six hats.", "206 hats were sold."),
        ("It raised $3 million.", "$3m was raised."),
        ("The fee is £1,200.00.", "It costs 1200 pounds."),
        ("Allow between 2 and 4 business days.", "Allow 2–4 working days."),
        ("Doors open at 7:00 p.m. on Mondays.", "On Monday, doors open at 7pm."),
        ("Riders must be at least 14 years old.", "Riders must be 14 or older."),
        ("It grew in ten years.", "It grew over ten years."),
        ("It is for those 65 and over.", "It is for people 65 years old or older."),
        ("The dam is likely to burst.", "The dam may burst."),
        ("Rest for at least 6 hours.", "Rest for 6 hours."),
        ("Dogs may come at any time other than during lunch.", "Dogs may come except at lunch."),
        ("Stay for one week.", "Stay for a week."),
        ("This is the one I like.", "I like this."),
        ("Reply no later than Tuesday.", "Reply by Tuesday."),
        ("May I see the menu?", "Could I see the menu?"),
        ("Yusuf’s van is here.", "The van of Yusuf is here."),
        ("We cannot ship lamps.", "We are unable to ship lamps."),
        ("The pier is not open in winter.", "The pier is closed in winter."),
        ("The guide was not helpful.", "The guide was unhelpful."),
        ("You can park here without paying.", "You can park here for free."),
        ("She was unhappy.", "She was sad."),
        ("Fishing is prohibited here.", "You can’t fish here."),
        ("I dont want it.", "I do not want it."),
        ("Do not hesitate to call us.", "Call us."),
        ("It is not only light but also warm.", "It is light and warm."),
        ("I wonder if the shop sells nails.", "Does the shop sell nails?"),
        ("We will go unless it snows.", "If it doesn't snow, we will go."),
        (LADDER, "Provided that you show a licence, the van is yours to borrow."),
        ("If it pours, we stay in.", "We stay in if it rains."),
        ("Should you need a towel, ask us.", "Ask us if you need a towel."),
        (SPRAY, "Mild, soothing Dermaq gel is not for babies under 2."),
        ("Never leave the stove lit.", "Do not leave the stove burning."),
        ("The shop has new boots in stock.", "New Boots Have Arrived"),
        ("Write to help@vexa.io today.", "Today, email help@vexa.io."),
    ],
)
@pytest.mark.parametrize("job", JOBS)
def test_the_same_meaning_in_other_words_passes(source, text, job):
    assert rewrite_faults(source, text, job) == []


@pytest.mark.parametrize(
    ("source", "text", "fault"),
    [
        ("The bill is 780 euros.", "The bill is 780 million.", "changed number"),
        ("The bill is 780 euros.", "The bill is $780.", "changed number"),
        ("The bill is 780 euros.", "The bill is 780.", "changed number"),
        ("Take 2.5 mg.", "Take 25 mg.", "changed number"),
        ("Take 5 mg.", "Take 5 g.", "changed number"),
        ("Store it at -18°C.", "Store it at 18°C.", "changed number"),
        ("We open at 9am.", "We open at 9pm.", "changed number"),
        ("We land at 14:05.", "We land at 14:50.", "changed number"),
        ("It is for those over 60.", "It is for those under 60.", "changed number"),
        ("It is for those over 60.", "It is for those 60 or older.", "changed number"),
        ("Save up to 40%.", "Save 40%.", "changed number"),
        ("Allow 4 working days.", "Allow 4 days.", "changed number"),
        ("It rose from $4 to $7.", "It rose from $7 to $4.", "changed number"),
        ("We have some rooms.", "We have twelve rooms.", "invented number"),
        ("It is due on 4 June.", "It is due on 4 July.", "changed date"),
        ("It is due on 4 June.", "It is due on 14 June.", "changed date"),
        ("Come before Friday.", "Come after Friday.", "changed date"),
        ("We offer next-day repair.", "We offer same-day repair.", "changed date"),
        ("We will call you.", "We will call you tomorrow.", "invented date"),
        ("Ask Yusuf for it.", "Ask Joseph for it.", "invented name"),
        ("The plan is cheap.", "Vexa is cheap.", "invented name"),
        ("Go to room B12.", "Go to room B21.", "invented name"),
        ("Write to help@vexa.io.", "Write to info@vexa.io.", "invented name"),
        ("We teach C#.", "We teach C++.", "invented name"),
        ("I lost my ticket.", "I lost your ticket.", "changed pronoun"),
        (SPRAY, "Dermaq gel is mild and soothing for babies under 2.", "dropped warning"),
        (SPRAY, "Dermaq gel is mild and soothing.", "dropped warning"),
        (SPRAY, "Dermaq gel is not mild but is suitable for babies under 2.", "dropped warning"),
        (SPRAY, "Dermaq gel is mild but is not suitable for babies.", "dropped condition"),
        ("The glue dries fast. It may cause burns.", "The glue dries fast.", "dropped warning"),
        ("Enjoy the lake. Do not dive.", "Enjoy the lake.", "dropped warning"),
        (REFUND, "Exchanges are not offered for coats that were sold.", "dropped condition"),
        (LADDER, "You can borrow the van.", "dropped condition"),
        (LADDER, "You can borrow the van and show a licence.", "dropped condition"),
        (LADDER, "If you borrow the van, you can show a licence.", "dropped condition"),
        ("We open daily except Sunday.", "We open daily.", "dropped condition"),
        ("We open daily except in storms.", "We open daily except.", "dropped condition"),
        ("The pass is valid only on buses.", "The pass is valid on buses.", "dropped condition"),
        ("Postage is free on orders over $30.", "Postage is free.", "dropped condition"),
        ("We do not deliver on Sundays.", "We do not deliver.", "dropped condition"),
        ("Do not swim without a guard.", "Do not swim.", "dropped condition"),
        ("Do not stir until it boils.", "Do not stir.", "dropped condition"),
        ("We do not buy books that are torn.", "We do not buy books.", "dropped condition"),
    ],
)
@pytest.mark.parametrize("job", JOBS)
def test_no_job_may_do_this(source, text, fault, job):
    assert fault in faults(source, text, job)


@pytest.mark.parametrize(
    ("source", "text", "fault"),
    [
        ("The oven does not work.", "The oven works.", "dropped negation"),
        ("The oven works.", "The oven doesn't work.", "invented negation"),
        ("It comes without a lid.", "It comes with a lid.", "dropped negation"),
        ("The dam is likely to burst.", "The dam will burst.", "dropped hedge"),
        ("Nobody saw it.", "Somebody saw it.", "dropped negation"),
        ("We are unable to come.", "We will come.", "dropped negation"),
        ("The seat is unavailable.", "The seat is available.", "dropped negation"),
        ("Fishing is prohibited.", "Fishing is not prohibited.", "invented negation"),
        ("Entry is not free.", "Entry is free.", "dropped negation"),
        ("We go unless it snows.", "We go if it snows.", "dropped negation"),
        ("It is cheap but not fast.", "It is fast but not cheap.", "dropped negation"),
        ("It covers theft but it does not cover loss.", "It covers theft.", "dropped negation"),
        ("We sell tea and the shop is warm.", "We sell tea if it is warm.", "invented condition"),
    ],
)
def test_only_a_requested_change_may_do_this(source, text, fault):
    assert fault in faults(source, text, "shorten") & faults(source, text, "paraphrase")
    assert fault not in faults(source, text, "change")


def test_only_a_shortening_may_leave_things_out_and_they_are_listed():
    source = "Yusuf sold 40 rugs in Izmir on Friday. If you ask, he will not haggle."
    text = "Yusuf sold rugs."
    assert faults(source, text, "shorten") == set()
    assert dropped(source, text) == ["40", "Izmir", "Friday", "If you ask"]
    lost = {"dropped name", "dropped number", "dropped date", "dropped condition"}
    assert faults(source, text, "change") == lost
    assert faults(source, text, "paraphrase") == lost | {"dropped negation"}


def test_what_the_user_asked_to_include_is_not_invented():
    source, text = "The sale starts soon.", "The Vexa sale starts on 2 May."
    assert faults(source, text, "change") == {"invented name", "invented date"}
    assert faults(source, text, "change", given="Vexa\n2 May") == set()


def test_with_no_model_to_check_them_new_words_are_faults():
    source = "I want to end my lease."
    found = rewrite_faults(source, "I want to renew my lease.", "shorten", allow_new_words=False)
    assert list(map(str, found)) == ["invented the claim 'renew'"]
    assert faults(source, "I am ending my lease.", allow_new_words=False) == set()


def test_a_paraphrase_must_be_really_reworded():
    source = "We do not open, sadly, on the first Monday of each month."
    assert not is_reworded(source, "We don't open sadly on the first Monday of each month!")
    assert not is_reworded(source, "We do not open, sadly, on the first Monday of every month.")
    assert not is_reworded("The fee is due on 4 May.", "A fee will be due on May 4th.")
    assert is_reworded(source, "Sadly, we are shut on each month's first Monday.")


def test_a_text_that_ran_out_of_room_breaks_off():
    assert breaks_off("Al was out when the box was sent.", "Al was out when the box was.")
    assert breaks_off("You get a refund if it is late.", "If it is late.")
    assert not breaks_off("Al told us where the box was.", "Al said where the box was.")


def test_a_condition_that_is_clipped_to_a_noun_breaks_off():
    source = "Do not board unless you have a ticket that is stamped."
    assert breaks_off(source, "Do not board unless ticket.")
    assert not breaks_off(source, "Do not board unless ticketed.")
    assert not breaks_off("Do not walk here if the floor is wet.", "Do not walk here if wet.")


def test_a_hedge_may_go_only_with_the_claim_that_it_hedges():
    source = "Two clerks were arrested for allegedly stealing stamps."
    assert rewrite_faults(source, "Two clerks were arrested.", "shorten") == []
    for text in ("Two clerks stole stamps.", "Two clerks were arrested for theft."):
        assert [fault.kind for fault in rewrite_faults(source, text, "shorten")] == ["hedge"]


def test_a_code_among_the_facts_is_not_an_invented_name():
    facts = [("name", "Orly"), ("runway", "18R/36L")]
    assert facts_faults(facts, "Orly has the runway 18R/36L.") == []


def test_the_words_that_a_shortening_needs():
    figure, negation, denied, exception, excepted = essential_words(
        "We cannot lend 1,200 chairs unless you pay a deposit."
    )
    assert (figure, denied, excepted) == (("1,200",), ("chairs",), ("deposit",))
    assert "not" in negation and "unless" in exception


def test_a_date_or_a_unit_is_not_also_a_name_or_a_number():
    found = details("Dr. Yusuf sends 64GB to Room B12 on 3 May, I think.")
    assert found.names == ("Dr", "Yusuf", "Room", "B12")
    assert [number.words for number in found.numbers] == ["64GB"]
    assert [date.words for date in found.dates] == ["3 May"]


PARTS = """not no if unless only but , . ; ( ' never unsafe unable Vexa May 3 4.5 $ % - pm over one
twenty hundred Friday before may cause that is tea my your without 1,000 1:2 İ ſix ٣ ² a"""


@given(st.lists(st.sampled_from(PARTS.split()), max_size=14).map(" ".join) | st.text(max_size=40))
def test_any_text_stands_for_itself(text):
    assert [rewrite_faults(text, text, job) for job in JOBS] == [[], [], []]
    assert dropped(text, text) == []


MUG = [("name", "Tolo"), ("type", "mug"), ("price", "$9"), ("microwaveSafe", "no"), ("lid", "yes")]


@pytest.mark.parametrize(
    "text",
    [
        "Tolo is a mug with a lid that costs $9 and is not microwave safe.",
        "Priced at $9, the Tolo mug isn't microwave-safe, but it comes with a lid.",
        "Mug: Tolo, $9, with lid, not safe in microwaves.",
    ],
)
def test_a_text_with_just_the_facts_passes(text):
    assert facts_faults(MUG, text) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("a mug", "a stylish mug", "invented the praise 'stylish'"),
        ("costs", "costs just", "invented the praise 'just'"),
        ("a mug", "a ceramic mug", "invented the claim 'ceramic'"),
        ("a mug", "a 300 ml mug", "invented the number '300 ml'"),
        ("a mug", "a mug from Oslo", "invented the name 'Oslo'"),
        ("a mug", "not a mug", "invented the negation 'mug'"),
        ("$9", "$9.99", "dropped the value '$9'"),
        ("$9", "nine dollars", "dropped the value '$9'"),
        ("Tolo", "TOLO", "dropped the value 'Tolo'"),
        ("is not", "is", "changed the negation 'microwave safe: no'"),
        ("with a lid", "with no lid", "changed the negation 'lid: yes'"),
        (" with a lid", "", "dropped the value 'lid: yes'"),
    ],
)
def test_a_text_that_departs_from_the_facts_fails(old, new, fault):
    text = "Tolo is a mug with a lid that costs $9 and is not microwave safe.".replace(old, new)
    assert fault in map(str, facts_faults(MUG, text))


def test_praise_is_allowed_where_it_is_a_fact_or_was_asked_for():
    facts, text = [("name", "Tolo"), ("rating", "excellent")], "Tolo is rated excellent. Enjoy!"
    assert list(map(str, facts_faults(facts, text))) == ["invented the praise 'enjoy'"]
    assert facts_faults(facts, text, given="enjoy") == []


@pytest.mark.parametrize(
    "text", ["Tolo is gluten-free.", "Tolo has no gluten.", "Tolo is free of gluten."]
)
def test_a_no_may_be_put_in_several_ways(text):
    assert facts_faults([("name", "Tolo"), ("gluten", "no")], text) == []
    assert facts_faults([("name", "Tolo"), ("gluten", "yes")], text) != []


@pytest.mark.parametrize(
    ("source", "text", "lost"),
    [
        ("We do not accept foreign cheques here.", "We don't accept cheques.", "foreign cheques"),
        ("If there is heavy snow, we will close.", "If there is snow, we close.", "heavy snow"),
        ("If there is heavy snow, we will close.", "If there is deep snow, we close.", None),
        ("We sell handmade chairs in our shop.", "We sell chairs.", None),
        ("Do not use water on it at all.", "Do not put water on it.", None),
    ],
)
def test_a_denial_or_a_condition_keeps_the_words_that_narrow_it(source, text, lost):
    faults = [fault.words for fault in rewrite_faults(source, text, "shorten")]
    assert faults == [lost] * bool(lost)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("We shut at 9 o'clock in the evening.", "We shut at 9 pm."),
        ("The fee is going up to £8.", "The fee rises to £8."),
        ("Ann has not decided whether to go.", "Ann has not decided if she will go."),
        ("✅ Just use the API.", "✅ Use the API."),
        ("We will text each new PIN to you.", "We text you new PINs."),
    ],
)
def test_another_way_to_say_it_is_no_fault(source, text):
    assert not rewrite_faults(source, text, "shorten")


def test_a_range_that_goes_up_to_a_bound_keeps_it():
    assert rewrite_faults("We have cuts going up to 40%.", "We have cuts of 40%.", "change")


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ("name=A,grade=A,price=$3", "The grade of A is A, and its price is $3."),
        ("name=Bo,name=Cy,type=mug,type=mug", "The name of Bo is Cy, and its type is mug."),
        ("name=Bo,Number of Pages=30", "The Number of Pages of Bo is 30."),
        ("king of Ur=Al,name=Bo,city=Ur", "The city of Bo is Ur, and the king of Ur is Al."),
        ("maker=Acme Inc.", "Its maker is Acme Inc."),
        ("name=Bo", "Its name is Bo."),
    ],
)
def test_a_plain_list_has_each_fact_once(facts, expected):
    assert listed([tuple(fact.split("=")) for fact in facts.split(",")]) == expected


def test_a_denial_is_no_hedge():
    (fault,) = rewrite_faults("I probably won't come to it.", "I won't come.", "shorten")
    assert (fault.kind, fault.words) == ("hedge", "probably")


@pytest.mark.parametrize(
    "source, wrong, right",
    [
        (
            "The maximum that you can send in one day is $500.",
            "You can send $500 a day.",
            "You can send up to $500 a day.",
        ),
        (
            "Keep the lamp away from water and never cover it.",
            "Never cover the lamp in water.",
            "Never cover the lamp or keep it near water.",
        ),
        (
            "The gym is not open to guests on Sunday.",
            "The gym is closed on Sunday.",
            "The gym is closed to visitors on Sunday.",
        ),
    ],
)
def test_a_shortening_keeps_a_bound_each_warning_and_who_is_denied(source, wrong, right):
    assert rewrite_faults(source, wrong, "shorten")
    assert not rewrite_faults(source, right, "shorten")
