import errno
import json
import os
import shutil

import pytest
import torch

from ctrlgen import Bundle, DiffusionLM
from ctrlgen.errors import BundleError
from ctrlgen.files.locate import SHIPPED, locate, weights_digest
from ctrlgen.files.weights import Weights


@pytest.fixture
def folder(toy_folder, tmp_path):
    return shutil.copytree(toy_folder, tmp_path / "model")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_saving_what_was_loaded_changes_nothing(lm, toy_folder, tmp_path):
    lm.save_pretrained(tmp_path)
    assert contents(tmp_path) == contents(toy_folder)


def test_a_bundle_is_not_overwritten_by_accident(lm, folder):
    with pytest.raises(BundleError, match="already holds"):
        lm.save_pretrained(folder)


def test_a_full_disk_damages_nothing(folder, monkeypatch):
    before, synced = contents(folder), []
    bundle = Bundle.load(folder)
    bundle.denoiser.head.weight.zero_()

    def fsync(descriptor):
        synced.append(descriptor)
        if len(synced) == 4:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(BundleError, match="No space left"):
        bundle.save(folder, overwrite=True)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "name",
    ["denoiser.safetensors", "classifiers/pos.safetensors", "vocabulary.json", "config.json"],
)
def test_a_truncated_file_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(BundleError, match=f"{name} is missing or damaged"):
        Bundle.load(folder)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format_version": 99, "novelty": 1}, "Upgrade ctrlgen"),
        ({"model_type": "bert"}, "not a ctrlgen model"),
        ({"denoiser": {"recipe": "small"}}, "do not fit"),
    ],
)
def test_a_foreign_config_is_refused(folder, change, complaint):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | change))
    with pytest.raises(BundleError, match=complaint):
        Bundle.load(folder)


def test_a_classifier_for_other_embeddings_is_refused(folder):
    lm = DiffusionLM.from_pretrained(folder)
    lm.bundle.denoiser.embedding.weight[5] += 0.1
    with pytest.raises(BundleError, match="other embeddings"):
        lm.generate("pos=DET,...")


def test_a_missing_classifier_is_named(folder):
    (folder / "classifiers/pos.safetensors").unlink()
    with pytest.raises(BundleError, match="no pos classifier"):
        DiffusionLM.from_pretrained(folder).generate("pos=DET,...")


@pytest.mark.parametrize(
    ("name", "tensors", "header"),
    [
        ("denoiser", {"head.weight": torch.tensor([torch.nan])}, {}),
        ("denoiser", {}, {"step": "last"}),
        ("corpus", {"surplus": torch.zeros(1)}, {}),
        ("corpus", {"length_counts": torch.tensor(3)}, {}),
        ("classifiers/pos", {}, {"scale": "high"}),
        ("classifiers/pos", {}, {"config": {}}),
    ],
)
def test_a_file_with_the_wrong_contents_is_named(folder, name, tensors, header):
    saved = Weights.read(path := folder / f"{name}.safetensors")
    path.write_bytes(Weights(saved.tensors | tensors, saved.header | header).to_bytes())
    with pytest.raises(BundleError, match=f"{name}.safetensors is missing or damaged"):
        DiffusionLM.from_pretrained(folder).plan("pos=DET,...")


def test_a_reordered_vocabulary_is_refused(folder, tmp_path):
    for model in (folder, shutil.copytree(SHIPPED / "e2e", tmp_path / "e2e")):
        words = json.loads((model / "vocabulary.json").read_bytes())
        (model / "vocabulary.json").write_text(json.dumps(words, indent=1))
        assert Bundle.load(model).vocabulary.words == tuple(words)
        (model / "vocabulary.json").write_text(json.dumps(sorted(words)))
        with pytest.raises(BundleError, match="their order"):
            Bundle.load(model)


def test_what_macos_leaves_beside_a_file_is_ignored(folder, toy_folder):
    (folder / "classifiers/._pos.safetensors").write_bytes(b"\0\5\26\7")
    assert set(Bundle.load(folder).classifiers) == {"pos", "semantic", "parser"}
    assert weights_digest(folder) == weights_digest(toy_folder)


def test_a_folder_with_a_shipped_models_name_is_pointed_out(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder.parent)
    folder.rename("stories")
    assert locate("stories") == SHIPPED / "stories" and "./stories" in capsys.readouterr().err
    assert locate("./stories").samefile("stories") and not capsys.readouterr().err
