"""`ctrlgen train-control`, from labelled rows to a control that steers."""

import os
import shutil
from argparse import Namespace

import pytest
import torch
import toy
from accelerate.state import AcceleratorState, PartialState
from toy import share

from ctrlgen import Bundle, DiffusionLM, InputError, check_control
from ctrlgen.calibration import sufficient_weight
from ctrlgen.cli.flags import apply_training
from ctrlgen.cli.labelling import _given_syntax
from ctrlgen.controls import Label, teaching
from ctrlgen.devices import make_accelerator
from ctrlgen.files.columns import Labelled


def tone(tokens):
    return "Rude" if "badly" in tokens else "kind"


@pytest.fixture
def corpus(tmp_path):
    rows = [
        f"{' '.join(t)}\t{tone(t).lower() + '.' if i % 7 == 1 else tone(t)}\t"
        f"{' '.join(toy.tags(t))}\t{toy.chart(t)}\t{toy.meaning(t).get('place', '')}"
        for i, t in enumerate(toy.corpus(150))
    ]
    path = tmp_path / "rows.tsv"
    path.write_text("\n".join(["Text\tTone\tTags\tParse\tWhere", *rows, "the cat sings ."]))
    return path


@pytest.fixture
def model(toy_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "TRIALS", 4)
    monkeypatch.setattr("ctrlgen.calibration.FACTORS", (1.0, 4.0))
    return shutil.copytree(toy_folder, tmp_path / "model")


def test_a_new_control_steers_and_leaves_the_denoiser_alone(cli, corpus, model):
    before = (model / "denoiser.safetensors").read_bytes()
    (model / "README.md").write_bytes(card := b"Our caf\xe9\r\n")
    status, _, err = cli("train-control", "Tone", corpus, "--model", model)
    assert status == 0 and "1 with no label" in err and "100% at 0, " in err
    assert (model / "denoiser.safetensors").read_bytes() == before
    assert (model / "README.md").read_bytes() == card

    _, out, _ = cli("generate", "--model", model, "--control", "tone=RUDE", "-n10", "--seed=0")
    assert share("badly" in line for line in out.splitlines()) >= 0.9
    assert "values: Rude, kind" in cli("controls", "--model", model)[1].replace("rude", "Rude")
    lm = DiffusionLM.from_pretrained(model)
    check_control(Label("tone", "kind"), lm)
    with pytest.raises(InputError, match="Did you mean kind"):
        lm.generate("tone=knid")
    with pytest.raises(InputError, match="contradicts"):
        lm.generate(["tone=kind", "tone=rude"])


@pytest.mark.parametrize(
    ("name", "column", "saved", "spec"),
    [
        ("pos", "tags", "pos", "pos=NUM,..."),
        ("span", "parse", "parser", "span=1,2,NP"),
        ("semantic", "where", "semantic", "semantic=where:home"),
    ],
)
def test_built_in_controls_are_taught_into_a_copy(cli, corpus, model, name, column, saved, spec):
    out = model.with_name("copy")
    flags = ["--model", model, "--label", column, "--out", out, "--minutes", 0.01]
    assert cli("train-control", name, corpus, *flags)[0] == 0
    assert Bundle.load(out).classifiers[saved].header["labelled_by"] == f"the column {column}"
    assert "labelled_by" not in Bundle.load(model).classifiers[saved].header
    assert cli("generate", "--model", out, "--control", spec, "-n1")[0] == 0


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["pos", "--label=tags"], "already has a pos classifier"),
        (["length"], "length is taken"),
        (["../up"], "letters, digits"),
        (["mood"], "unknown column 'mood'"),
        (["semantic", "--overwrite"], "--label COLUMN"),
        (["tone", "--label=tone", "--label=where"], "takes one --label"),
        (["pos", "--overwrite", "--label=tone"], ", line "),
        (["tone", "--model=e2e"], "Pass --out"),
        (["tone", "--minutes=0"], "above 0"),
        (["tone", "--device=abacus"], "not available"),
        (["tone", f"--out={__file__}/copy"], "cannot write"),
    ],
)
def test_bad_input_changes_nothing(cli, corpus, model, args, complaint):
    files = {path: path.read_bytes() for path in model.rglob("*.*")}
    status, _, err = cli("train-control", args[0], corpus, "--model", model, *args[1:])
    assert status == 2 and complaint in err
    assert {path: path.read_bytes() for path in model.rglob("*.*")} == files


@pytest.mark.parametrize("cell", ["UH , NNS .", "UH,,,NNS,.", "INTJ, PUNCT, NOUN, PUNCT"])
def test_a_comma_can_be_a_tag_of_a_label(cell):
    row = Labelled("line 2", [], "Oh, cats.", {"tags": cell})
    assert _given_syntax("pos", row)[1] == ["INTJ", "PUNCT", "NOUN", "PUNCT"]


def test_the_device_flag_reaches_the_training_loop(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr("ctrlgen.devices.pick_device", lambda name: torch.device(name or "meta"))
    for state in (AcceleratorState, PartialState):
        monkeypatch.setattr(state, "_shared_state", {})
    apply_training(Namespace(device="meta", minutes=1))
    assert make_accelerator().device.type == "meta"


def test_the_weight_is_the_smallest_that_gets_near_the_top():
    assert sufficient_weight({0.25: 0.5, 1: 0.8, 4: 0.96, 16: 1.0}) == 4
    assert sufficient_weight({0.25: 27 / 32, 2: 30 / 32, 16: 28 / 32}) == 2
    assert sufficient_weight({0.25: 0.0, 1: 0.0, 4: 0.03, 16: 0.0}) == 1
