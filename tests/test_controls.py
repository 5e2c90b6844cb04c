"""Each built-in control, and mixes of them, steering the toy model."""

import warnings

import pytest
import torch
import toy
from toy import share

from ctrlgen import Control, InputError, State, check_control
from ctrlgen.controls import Exclude, Include, Infill, Length, Pos, Semantic, Span, Tree
from ctrlgen.models.denoiser import Latents
from ctrlgen.models.state import OPEN, Evaluations
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.registry import control_names, parse_control
from ctrlgen.sampling.rng import Key
from ctrlgen.sampling.score import REPEAT, score
from ctrlgen.text.pieces import cut
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, PAD, START

TREE = "(S (NP (NP * * *) (PP * (NP *))) (VP *) *)"
BUILT_IN = {
    "exclude": Exclude("at home"),
    "include": Include("old dogs"),
    "infill": Infill("two ___ sing ___"),
    "length": Length(5, 7),
    "pos": Pos("NUM * NOUN ..."),
    "semantic": Semantic("animal", "bird"),
    "span": Span(4, 5, "PP"),
    "tree": Tree(TREE),
    "chars": parse_control("chars=20-24"),
    "keywords": parse_control("keywords=bird,sing"),
    "like": parse_control("like=two shy cats sing."),
    "regex": parse_control("regex=t[wh][or].*y[.]"),
    "spelling": parse_control("spelling=[^a]*"),
    "word": parse_control("word=-2:school"),
    "words": parse_control("words=6"),
}


def parsed(tokens):
    return toy.chart(tokens).labels if toy.grammatical(tokens) else {}


JUDGES = {
    "exclude": lambda tokens: "at home" not in " ".join(tokens),
    "include": lambda tokens: "old dogs" in " ".join(tokens),
    "infill": lambda tokens: tokens[0] == "two" and "sing" in tokens[2:-1],
    "length": lambda tokens: 5 <= len(tokens) <= 7,
    "pos": lambda tokens: toy.tags(tokens)[:3:2] == ["NUM", "NOUN"],
    "semantic": lambda tokens: toy.meaning(tokens).get("animalKind") == "bird",
    "span": lambda tokens: parsed(tokens).get((4, 5)) == "PP",
    "tree": lambda tokens: parsed(tokens) == Tree(TREE).chart.labels,
    "chars": lambda tokens: 20 <= len(" ".join(tokens)) - 1 <= 24,
    "keywords": lambda tokens: {"bird", "sing"} <= {token.rstrip("s") for token in tokens},
    "like": lambda tokens: toy.tags(tokens) == ["NUM", "ADJ", "NOUN", "VERB", "PUNCT"],
    "regex": lambda tokens: tokens[0] != "the" and tokens[-2] == "badly",
    "spelling": lambda tokens: "a" not in "".join(tokens),
    "word": lambda tokens: tokens[-3] == "school",
    "words": lambda tokens: len(tokens) == 7,
}


def test_every_registered_control_is_covered_here_or_needs_the_users_own_input():
    in_parts = ["lines", "sentences", "acrostic", "grade", "meter", "rhyme", "syllables"]
    assert control_names() == sorted(
        [*BUILT_IN, *in_parts, "classifier", "facts", "prompt", "rewrite", "wordlist"]
    )


@pytest.mark.parametrize("name", BUILT_IN)
def test_it_keeps_the_contract(lm, name):
    assert check_control(BUILT_IN[name], lm) is None


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({}, 0.9),
        ({"decoder": "diffusion", "block_size": 3, "steps": 8}, 0.7),
        ({"decoder": "reveal"}, 0.7),
    ],
    ids=["default", "blockwise", "reveal"],
)
def test_it_is_obeyed_in_grammatical_text(lm, name, settings, least):
    samples = lm.generate(BUILT_IN[name], n=20, seed=0, **settings)
    assert share(JUDGES[name](s.tokens) and toy.grammatical(s.tokens) for s in samples) >= least
    assert share(s.satisfied == JUDGES[name](s.tokens) for s in samples) >= least


def test_many_controls_hold_at_once(lm):
    control = Semantic("place:school, animalKind:cat") + 2 * Pos("NUM ...") + Tree(TREE)
    samples = lm.generate(control + Exclude("Two") + Include("shy"), n=10, seed=0)
    wanted = ["three", "shy", "cats", "at", "school"]
    assert share(s.tokens[:5] == wanted and s.satisfied for s in samples) >= 0.8
    assert [v.exact for v in samples[0].controls] == [False, False, False, True, True]
    assert samples[0].controls[1].spec == "pos@2=NUM,..."


def test_a_span_asks_an_unpinned_text_to_reach_it(lm):
    span = Span(4, 5, "PP")
    span.setup(lm.bundle)
    ids = torch.tensor([[START, *lm.bundle.vocabulary.encode(["two", "cats"]), END, PAD, PAD, PAD]])
    denoiser = lm.bundle.denoiser
    pinned = State.clean(denoiser, ids, torch.ones_like(ids, dtype=torch.bool))
    latents = Latents(pinned.x, pinned.t, pinned.mask)
    unpinned = State(denoiser, latents, torch.full_like(ids, OPEN))
    assert span.log_prob(unpinned).sum() < span.log_prob(pinned).sum() - 10


@pytest.mark.parametrize(("first", "last"), [(2, 4), (3, 3)])
def test_a_missed_span_is_blamed_on_its_edges(lm, first, last):
    span = Span(first, last, "PP")
    span.setup(lm.bundle)
    ids = torch.tensor(
        [[START, *lm.bundle.vocabulary.encode(tokenize("two old cats sleep.")), END]]
    )
    (terms,) = span.log_prob(State.clean(lm.bundle.denoiser, ids, ids >= 0))
    assert {*(terms < span.threshold).nonzero().flatten().tolist()} == {first, last}


def test_given_text_comes_back_exactly_as_typed(lm):
    for sample in lm.generate(Infill("the  Cafe\u0301’s ___ sings   badly."), n=3, seed=0):
        assert sample.text.startswith("the  Cafe\u0301’s ")
        assert sample.text.endswith(" sings   badly.")
        assert tokenize(sample.text) == sample.tokens and sample.satisfied


def test_an_unknown_word_is_included_as_typed_beside_given_text(lm):
    for sample in lm.generate(["include=Axolotl", "infill=the ___ .", "length=6"], n=3, seed=0):
        assert "Axolotl" in sample.tokens and sample.satisfied and len(sample.tokens) == 6


def test_the_model_chooses_the_length_of_a_gap(lm):
    samples = lm.generate("infill=two ___ sleep .", n=12, seed=0)
    assert all(toy.grammatical(s.tokens) for s in samples)
    assert len({len(s.tokens) for s in samples}) > 1


def test_a_word_never_seen_does_not_lengthen_the_text(e2e):
    free, held = (e2e.plan(specs).length_weights for specs in ([], "include=Axolotl"))
    assert abs((held - free) @ range(len(free))) < 1


def test_a_long_opening_is_left_room_to_go_on(e2e):
    opening = "The Mill is a pub near the river. " * 4 + "It"
    weights = e2e.plan(f"infill={opening} ___").length_weights
    assert weights[: len(tokenize(opening)) + 3].sum() < 0.12


def test_a_gap_may_take_up_a_given_word_but_not_repeat_its_own(e2e):
    def total(template, given):
        plan, tokens = e2e.plan(f"infill={template}"), tokenize("Zizzi is a pub. Zizzi is cheap.")
        alphabet, text = plan.language.alphabet, plan.bundle.vocabulary.encode(tokens)
        text[given] = alphabet.symbols(cut(template.strip("_ ")))
        (scored,) = score([Candidate.of(plan, Key(0, 0, 0, 0), Evaluations(), text)])
        return sum(scored.terms)

    gain = total("Zizzi is a pub. ___", slice(5)) - total("___ is cheap.", slice(6, 9))
    assert gain == pytest.approx(REPEAT)


def test_the_paper_preset_has_a_ten_token_gap(lm):
    (sample,) = lm.generate("infill=two ___ .", seed=0, preset="paper", steps=3)
    assert len(sample.tokens) == 12


@pytest.mark.parametrize(
    ("controls", "options", "decoder"),
    [
        (["infill=the ___", "length=6"], {}, "reveal"),
        (["infill=the ___", "pos=DET,..."], {}, "diffusion"),
        (["length=6"], {"constraints": False}, "diffusion"),
        (["length=6"], {"preset": "paper"}, "diffusion"),
        (["pos=DET,..."], {"decoder": "reveal"}, "reveal"),
    ],
)
def test_the_chain_is_chosen_where_a_gradient_acts(lm, controls, options, decoder):
    assert lm.plan(controls, **options).settings.decoder == decoder


@pytest.mark.parametrize("spec", ["include=at home", "exclude=the,yak"])
def test_with_constraints_off_the_objective_steers(lm, spec):
    def success(guidance_steps):
        settings = {"constraints": False, "best_of": 1, "repair": 0, "steps": 24}
        samples = lm.generate(spec, n=20, seed=0, guidance_steps=guidance_steps, **settings)
        return share(s.satisfied for s in samples)

    assert success(3) >= 0.7 > 0.5 >= success(0)


def test_a_weight_reaches_the_hints(lm):
    def success(weight):
        settings = {"guidance_steps": 0, "best_of": 1, "repair": 0}
        samples = lm.generate(weight * Pos("NUM ADJ ..."), n=20, seed=0, **settings)
        return share(toy.tags(s.tokens)[:2] == ["NUM", "ADJ"] for s in samples)

    assert success(1) >= 0.9 and success(1e-6) <= 0.5


def test_hints_for_the_whole_text_are_shared_among_the_open_slots(lm):
    leaning = 4 * torch.randn(len(lm.bundle.vocabulary), generator=torch.Generator().manual_seed(0))

    def texts(hints_for):
        class Hinting(Control):
            def check(self, tokens):
                return True

            def hints(self, slots):
                return hints_for(slots)

        samples = lm.generate([Hinting(), Length(4)], n=12, seed=0, best_of=1, repair=0)
        return [sample.text for sample in samples]

    shared = texts(lambda slots: leaning)
    assert shared == texts(lambda slots: leaning.expand(slots, -1) / 2)
    assert shared != texts(lambda slots: leaning.expand(slots, -1))


def test_an_unseen_chain_of_labels_is_taken_for_the_nearest(lm):
    with pytest.warns(UserWarning, match="never saw a phrase ADVP::PP, so it is taken as PP"):
        (sample,) = lm.generate("span=4,5,ADVP::PP", seed=0)
    assert JUDGES["span"](sample.tokens)
    with pytest.warns(UserWarning, match="WHNP, so it is left free"):
        assert lm.generate("tree=(S (WHNP * *) (VP *) *)", seed=0)[0].tokens[-1] == "."
    with warnings.catch_warnings(action="error"), pytest.raises(InputError, match="from: NP, PP"):
        lm.plan("span=1,2,WHNP")


def test_minimum_bayes_risk_picks_the_consensus():
    gaps = ["x y z w", "a b c d", "a b c e", "a b c d e", "q b c d"]
    assert Infill("go ___ .").choose([f"go {gap} .".split() for gap in gaps]) == 1


def test_a_gap_between_sentences_is_not_left_trailing_off():
    texts = [f"Go . {gap} He ran .".split() for gap in ("He sat . But", "He sat . But", "Stop !")]
    assert Infill("Go. ___ He ran.").choose(texts) == 2
    assert Infill("Go. ___ He ran.").choose(texts[:2]) == 0


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("pos=DET,NOUN", "length=9-12"),
        ("pos=DET,NOUN,VERB,...", "length=2"),
        ("pos=DET,...", "pos=NUM,..."),
        ("length=5", "length=6"),
        ("span=1,3,NP", "span=3,5,PP"),
        ("span=1,3,NP", "span=1,3,PP"),
        ("span=2,9,PP", "length=5"),
        (f"tree={TREE}", "length=5"),
        (f"tree={TREE}", "span=2,4,NP"),
        ("include=old Cat", "exclude=cat"),
        ("infill=the cat at home ___", "exclude=at home"),
        ("infill=the ___", "infill=two ___"),
        ("infill=the old cat ___", "length=3"),
        ("semantic=animal:cat", "semantic=animal kind:DOG"),
    ],
)
def test_a_contradiction_is_refused_with_both_controls_named(lm, one, other):
    with pytest.raises(InputError) as error:
        lm.generate([one, other])
    assert one in str(error.value) and other in str(error.value)


def test_unique_and_novel_samples(lm):
    samples = lm.generate("length=4", n=16, seed=0, unique=True)
    assert len({s.text for s in samples}) == 16
    assert [s.index for s in samples] == list(range(16)) and samples[-1].draw > 15
    with pytest.warns(RuntimeWarning, match="only 0 of 2 samples passed, in 30 draws"):
        assert lm.generate("infill=the ___ sleeps .", n=2, seed=0, gap=1, novel=True) == []


def test_strict_redraws_misses(lm):
    unguided = {"seed": 0, "constraints": False, "guidance_steps": 0, "best_of": 1, "repair": 0}
    assert not all(s.satisfied for s in lm.generate("include=at", n=10, **unguided))
    samples = lm.generate("include=at", n=10, strict=True, **unguided)
    assert len(samples) == 10 and all("at" in s.tokens for s in samples)
