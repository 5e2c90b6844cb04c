"""Controls that other people write."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from ctrlgen import Control, check_control, registry
from ctrlgen.errors import ControlError

EXAMPLE = Path(__file__).parents[1] / "docs" / "example-plugin"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the import path, for plugins to be installed in."""
    monkeypatch.syspath_prepend(tmp_path / "site")
    registry._entry_points.cache_clear()
    yield tmp_path / "site"
    registry._entry_points.cache_clear()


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
    declare(site, "broken", "rhyme = no_such_module:Rhyme")
    status, _, err = cli("generate", "--model", toy_folder, "--control=rhyme=x")
    assert status == 2 and "the rhyme control" in err and "no_such_module" in err
    assert cli("generate", "--model", toy_folder, "--control=length=5", "-n1")[0] == 0
    status, out, _ = cli("controls", "--model", toy_folder)
    assert status == 0 and "not available: the rhyme control" in out and "animalKind: bird" in out


def test_two_plugins_with_one_name_are_refused(site):
    declare(site, "usurper", "length = usurper:Length")
    with pytest.raises(ControlError, match="ctrlgen and usurper both provide"):
        registry.parse_control("length=3")


def custom(log_prob):
    return type("Custom", (Control,), {"log_prob": lambda self, state: log_prob(state)})()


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
        lm.generate(["pos=DET,...", custom(log_prob)], seed=0)
    assert "custom" in str(error.value) and "pos" not in str(error.value)
    with pytest.raises(ControlError, match=complaint):
        check_control(custom(log_prob), lm)


@pytest.mark.parametrize(
    ("log_prob", "complaint"),
    [
        (lambda state: (state.x - state.x.mean(0)).sum(-1), "alone and in a batch"),
        (lambda state: state.x.detach().sum(-1), "no gradient"),
    ],
)
def test_the_contract_check_finds_quiet_faults(lm, log_prob, complaint):
    with pytest.raises(ControlError, match=complaint):
        check_control(custom(log_prob), lm)


def test_log_prob_is_the_only_method_needed(lm):
    (badly,) = lm.bundle.vocabulary.encode(["badly"])
    control = custom(lambda state: state.word_log_probs[:, 4, badly])
    samples = lm.generate(control + registry.parse_control("length=5"), n=8, seed=0)
    assert sum(s.tokens[3] == "badly" for s in samples) >= 7
    assert all(s.controls[0].satisfied == (s.tokens[3] == "badly") for s in samples)
