"""Controls that other people write."""

import itertools
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from ctrlgen import Control, Gap, InputError, Layout, check_control
from ctrlgen.constraints import Automaton, every_token
from ctrlgen.errors import ControlError
from ctrlgen.sampling import registry

EXAMPLE = Path(__file__).parents[1] / "docs" / "example-plugin"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the import path, for plugins to be installed in."""
    monkeypatch.syspath_prepend(tmp_path / "site")
    registry.installed.cache_clear()
    yield tmp_path / "site"
    registry.installed.cache_clear()


def test_a_plugin_file_needs_no_package(site, tmp_path, cli, toy_folder):
    plugin = shutil.copy(EXAMPLE / "lipogram.py", tmp_path / "my controls.py")
    flags = ["--model", toy_folder, "--plugin", plugin, "--plugin", plugin]
    status, out, _ = cli("generate", *flags, "--control=lipogram=o", "--seed=0")
    assert status == 0 and len(out.splitlines()) == 5 and "o" not in out
    assert "lipogram" in cli("controls", *flags)[1]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (None, "No such file"),
        ("def (", "cannot be imported: SyntaxError"),
        ("from ctrlgen.controls import Words", "has no control"),
        ("import ctrlgen\nclass Words(ctrlgen.Control): ...", "a words control already"),
    ],
)
def test_a_bad_plugin_file_gets_its_cause(site, tmp_path, cli, source, complaint):
    if source:
        (tmp_path / "own.py").write_text(source)
    status, _, err = cli("generate", "--plugin", tmp_path / "own.py")
    assert status == 2 and complaint in err


def declare(site, package, entry):
    info = site / f"{package}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[ctrlgen.controls]\n{entry}\n")


def test_the_documented_example_installs_and_steers(site, tmp_path, cli, toy_folder, lm):
    assert len((EXAMPLE / "lipogram.py").read_text().splitlines()) < 30
    source = shutil.copytree(EXAMPLE, tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)
    sys.path_importer_cache.clear()

    status, out, _ = cli("generate", "--model", toy_folder, "--control=lipogram=O", "--seed=0")
    assert status == 0 and len(out.splitlines()) == 5 and "o" not in out
    check_control(registry.parse_control("lipogram=o"), lm)


def test_a_plugin_that_cannot_be_imported_harms_only_itself(site, cli, toy_folder):
    declare(site, "broken", "pun = no_such_module:Pun")
    status, _, err = cli("generate", "--model", toy_folder, "--control=pun=x")
    assert status == 2 and "the pun control" in err and "no_such_module" in err
    assert cli("generate", "--model", toy_folder, "--control=length=5", "-n1")[0] == 0
    status, out, _ = cli("controls", "--model", toy_folder)
    assert status == 0 and "not available: the pun control" in out and "animalKind: bird" in out


def test_two_plugins_with_one_name_are_refused(site):
    declare(site, "usurper", "length = usurper:Length")
    with pytest.raises(ControlError, match="ctrlgen and usurper both provide"):
        registry.parse_control("length=3")


def only(method, function):
    return type("Custom", (Control,), {method: lambda self, *args: function(*args)})()


@pytest.mark.parametrize(
    ("log_prob", "complaint"),
    [
        (lambda state: state.x.sum(-1) * torch.nan, "log_prob returned NaN"),
        (lambda state: (state.x * 0).abs().sqrt().sum(-1) - 1, "gradient of the custom control"),
        (lambda state: state.x.sum(), r"shape \(batch,\)"),
        (lambda state: state.nothing, "custom control failed: AttributeError"),
    ],
)
def test_a_faulty_control_is_named_among_sound_ones(lm, log_prob, complaint):
    with pytest.raises(ControlError, match=complaint) as error:
        lm.generate(["pos=DET,...", only("log_prob", log_prob)], seed=0)
    assert "custom" in str(error.value) and "pos" not in str(error.value)
    with pytest.raises(ControlError, match=complaint):
        check_control(only("log_prob", log_prob), lm)


@pytest.mark.parametrize(
    ("log_prob", "complaint"),
    [
        (lambda state: (state.x - state.x.mean(0)).sum(-1), "alone and in a batch"),
        (lambda state: state.x.detach().sum(-1), "no gradient"),
    ],
)
def test_the_contract_check_finds_quiet_faults(lm, log_prob, complaint):
    with pytest.raises(ControlError, match=complaint):
        check_control(only("log_prob", log_prob), lm)


def test_log_prob_is_the_only_method_needed(lm):
    (badly,) = lm.bundle.vocabulary.encode(["badly"])
    control = only("log_prob", lambda state: state.word_log_probs[:, 4, badly])
    samples = lm.generate(control + registry.parse_control("length=5"), n=8, seed=0)
    assert sum(s.tokens[3] == "badly" for s in samples) >= 7
    assert all(s.controls[0].satisfied == (s.tokens[3] == "badly") for s in samples)


class LipogramByGradient(Control):
    """The manual's example, as version 0.1 had it."""

    example = "e"

    def __init__(self, letter):
        if len(letter) != 1:
            raise InputError("give one letter, as in lipogram=e.")
        super().__init__(letter.lower())

    def setup(self, bundle):
        spoilt = [self.value in word.lower() for word in bundle.vocabulary.words]
        self.spoilt = torch.tensor([False] * 4 + spoilt, device=bundle.device)  # 4 marks come first

    def log_prob(self, state):
        return state.beliefs.masked_fill(self.spoilt, -1e4).logsumexp(-1)

    def hints(self, slots):
        return -12.0 * self.spoilt.expand(slots, -1)

    def check(self, tokens):
        return self.value not in "".join(tokens).lower()


@pytest.mark.parametrize("model", ["lm", "adapted"])
def test_a_plugin_with_a_row_for_each_word_steers_beside_new_words(model, request):
    lm, control = request.getfixturevalue(model), LipogramByGradient("o")
    check_control(control, lm)
    for sample in lm.generate([control, "include=yak"], n=5, seed=0):
        assert "o" not in sample.text and "yak" in sample.tokens and sample.satisfied


class Thorough(Control):
    """Has every optional member, and reads all that a state offers."""

    scale, say, threshold = 0.5, 2.0, -1.0

    def layout(self):
        template = ("two", Gap(3, 3), ".")
        return Layout(4, 6, lambda length: 1 / length, template, frozenset(["RED"]))

    def log_prob(self, state):
        by_slot = state.t, state.sigma, state.mask, state.words
        vectors = state.x, state.x_0, state.beliefs, state.word_log_probs
        assert len({part.shape[:2] for part in (*by_slot, *vectors)}) == 1
        return 0 * state.x.sum(-1)

    def conflict(self, other):
        return "it is shy" if "shy" in other.wanted_words() else None

    def choose(self, candidates):
        self.value.append(candidates[-1])
        return len(candidates) - 1

    def marks(self):
        return {1: "two"}


def test_every_optional_member_has_its_effect(lm):
    picks = []
    samples = lm.generate(Thorough(picks), n=8, seed=0, repair=0)
    assert [sample.tokens for sample in samples] == picks
    for sample in samples:
        assert sample.tokens[::4] == ["two", "."] and "red" not in sample.text and sample.satisfied
    with pytest.raises(InputError, match="it is shy"):
        lm.plan([Thorough([]), "include=shy"])


@pytest.mark.parametrize(
    "control",
    [
        only("constraint", lambda: every_token(lambda token: token != "the")),
        only("score", lambda texts: [-9.0 * ("the" in text) for text in texts]),
        only("check", lambda tokens: "the" not in tokens),
    ],
    ids=["constraint", "score", "check"],
)
def test_any_other_method_makes_a_control_too(lm, control):
    check_control(control, lm)
    samples = lm.generate(control, n=10, seed=0)
    assert sum("the" not in sample.tokens for sample in samples) >= 8
    assert all(sample.satisfied == ("the" not in sample.tokens) for sample in samples)


@pytest.mark.parametrize(
    ("other", "expected"),
    [("chars=-60", "the  Yak sings badly!"), ("exclude=badly", r"the  Yak sings( \w+)*!")],
)
def test_a_proposed_draft_is_kept_as_typed_or_edited_to_fit(lm, other, expected):
    stock = only("propose", lambda count, seed: ["", "the  Yak sings badly!\n", "x" * 9999])
    for sample in lm.generate([stock, other], n=4, seed=0, repair=0):
        assert re.fullmatch(expected, sample.text)
        assert sample.satisfied and [v.satisfied for v in sample.controls] == [None, True]


def test_with_no_draft_the_model_writes_its_own(lm):
    (sample,) = lm.generate([only("propose", lambda count, seed: []), "length=5"], seed=0)
    assert len(sample.tokens) == 5


def fickle(answers):
    answers = itertools.cycle(answers)
    return lambda *_: next(answers)


class Unsteady(Automaton):
    def accepts(self, text):
        return len(text) % 2 == 0


@pytest.mark.parametrize(
    ("method", "function", "complaint"),
    [
        ("constraint", lambda: ["the"], "must return an Automaton"),
        ("constraint", lambda: Automaton(0, lambda state, token: 1 / state), "ZeroDivisionError"),
        ("constraint", lambda: Unsteady(0, lambda state, token: 0), "rejects a text"),
        ("score", lambda texts: [], "for each text"),
        ("score", lambda texts: [torch.nan for _ in texts], "no NaN"),
        ("score", lambda texts: [-len(texts) for _ in texts], "alone and in a batch"),
        ("check", lambda tokens: "yes", "True, False or None"),
        ("check", fickle([True, False]), "the same each time"),
        ("propose", lambda count, seed: "the cat", "a list of strings"),
        ("propose", fickle([["the cat"], ["two cats"]]), "the same texts for the same seed"),
        ("marks", dict, "must write one of log_prob, constraint, score, check"),
    ],
)
def test_the_contract_check_finds_a_fault_in_each_method(lm, method, function, complaint):
    with pytest.raises(ControlError, match=f"the custom control.*{complaint}"):
        check_control(only(method, function), lm)
