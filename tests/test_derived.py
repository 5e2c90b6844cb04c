"""What a model keeps on disk to start sooner never changes what it writes."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import EntryPoint

import pytest
import tiny_writer
import torch
from huggingface_hub import constants

from ctrlgen import Bundle
from ctrlgen.devices import has_fast_int8
from ctrlgen.files.derived import KEPT, derived
from ctrlgen.models.backbone import Backbone
from ctrlgen.models.merged import Linear
from ctrlgen.models.spelling import Speller
from ctrlgen.sampling.specs import GROUP, installed
from ctrlgen.writers.brief import Brief
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.rows import TreeRows

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def assets(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets" / "ctrlgen"


def number(sources, value):
    return derived("numbers", sources, lambda: {"x": torch.tensor(value)})["x"].item()


def test_tensors_are_computed_once_for_the_same_sources():
    assert [number([b"a", b"b"], 1), number([b"a", b"b"], 2), number([b"ab"], 3)] == [1, 1, 3]


def test_a_file_that_was_cut_short_is_computed_again(assets):
    number([], 1)
    (file,) = assets.glob("*/*")
    file.write_bytes(file.read_bytes()[:-1])
    assert [number([], 2), number([], 3)] == [2, 2]


def test_a_cache_that_cannot_be_written_is_done_without(assets):
    assets.parent.touch()
    assert [number([], 1), number([], 2)] == [1, 2]


def test_only_a_few_files_are_kept(assets):
    for i in range(KEPT + 2):
        number([bytes(i)], i)
    assert len([*assets.glob("*/*")]) == KEPT


@pytest.fixture
def pinned(adapted_folder, tmp_path, monkeypatch):
    """The adapted toy, as if its backbone were a download."""
    folder = shutil.copytree(adapted_folder, tmp_path / "pinned")
    backbone = Bundle.load(folder).denoiser.config.backbone.fetch()
    monkeypatch.setattr(Backbone, "fetch", lambda _: backbone)
    config = json.loads((folder / "config.json").read_bytes())
    config["denoiser"]["backbone"]["revision"] = "0" * 40
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@torch.no_grad()
def logits(folder, nudge=0.0):
    denoiser = Bundle.load(folder).denoiser
    denoiser.backbone.lm_head.dense.lora_B.default.weight.add_(nudge)
    denoiser.prepare_to_sample(int8=True)
    ids = torch.tensor([[2, 5, 6, 3]])
    return denoiser.predict(denoiser.masked(ids, ids == 5, ids > 0)).logits


def test_a_second_start_predicts_the_same_without_calibrating(pinned, adapted_folder, monkeypatch):
    plain, first, spell = logits(adapted_folder), logits(pinned), Speller.forward
    monkeypatch.delattr(Linear, "_calibrated")
    monkeypatch.setattr(Speller, "forward", lambda self, words: not words and spell(self, words))
    assert plain.equal(first) and plain.equal(logits(pinned))


def test_a_model_with_other_weights_is_calibrated_anew(pinned, adapted_folder):
    before, after = logits(pinned), logits(pinned, nudge=0.5)
    assert after.equal(logits(adapted_folder, nudge=0.5)) and not after.equal(before)


def test_nothing_is_kept_of_a_backbone_in_a_folder(adapted_folder, assets):
    logits(adapted_folder)
    assert not assets.exists()


@pytest.mark.skipif(not has_fast_int8(CPU), reason="no int8 on this processor")
def test_a_downloaded_writer_is_quantised_once_and_one_in_a_folder_each_time(
    tmp_path, assets, monkeypatch
):
    def score(name):
        return LocalWriter.load(name, CPU).log_probs(Brief("prompt", "A cat"), ["The cat sat."])

    plain = score(folder := tiny_writer.save_writer(tmp_path / "writer"))
    assert not assets.exists()
    monkeypatch.setattr("ctrlgen.files.hub.fetch", lambda *_, **__: folder)
    first = score("owner/writer")
    monkeypatch.delattr("ctrlgen.writers.int8.mixed_weights")
    assert plain == first == score("owner/writer")


def test_a_downloaded_writer_reads_its_examples_once_and_keeps_nothing_of_a_request(
    tmp_path, assets, monkeypatch
):
    def score(prompt):
        return LocalWriter.load("owner/writer", CPU).log_probs(Brief("prompt", prompt), ["A cat."])

    folder = tiny_writer.save_writer(tmp_path / "writer")
    monkeypatch.setattr("ctrlgen.files.hub.fetch", lambda *_, **__: folder)
    first = score("A cat")
    monkeypatch.delattr(TreeRows, "saved")
    assert score("A cat") == first != score("Two dogs")
    assert len([*assets.glob("examples/*")]) == 1


def test_a_shipped_models_controls_are_listed_again_without_torch(cli, assets, monkeypatch):
    status, first, _ = cli("controls", "--model", "e2e")
    monkeypatch.setenv("HF_ASSETS_CACHE", str(assets.parent))
    command = [sys.executable, "-X", "importtime", "-m", "ctrlgen", "controls", "--model", "e2e"]
    again = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert status == 0 and "--control length=" in first
    assert again.stdout == first and "torch" not in again.stderr

    monkeypatch.setattr("ctrlgen.cli.controls._listing", lambda _: "anew")
    with monkeypatch.context() as patch:
        patch.setitem(installed(), "mine", [EntryPoint("mine", "plugin:Mine", GROUP)])
        assert cli("controls", "--model", "e2e")[1] == "anew\n"
    monkeypatch.setattr("ctrlgen.cli.controls.PACKAGES", ["ctrlgen"])  # as if its files had changed
    assert cli("controls", "--model", "e2e")[1] == "anew\n"
