import errno
import json
import os
import shutil

import pytest

from ctrlgen import Bundle, DiffusionLM
from ctrlgen.errors import BundleError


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
        ({"format_version": 2, "novelty": 1}, "Upgrade ctrlgen"),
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


def test_a_hugging_face_id_is_loaded_from_the_hubs_cache(toy_folder, tmp_path, monkeypatch):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    for name in ("toy", "bert"):
        repository = tmp_path / f"models--owner--{name}"
        snapshot = shutil.copytree(toy_folder, repository / "snapshots" / ("a" * 40))
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("a" * 40)
    (snapshot / "config.json").write_text('{"model_type": "bert"}')

    assert set(Bundle.load("owner/toy").classifiers) == {"pos", "semantic", "parser"}
    with pytest.raises(BundleError, match="not a ctrlgen model"):
        Bundle.load("owner/bert")
    with pytest.raises(BundleError, match="Hugging Face did not supply it"):
        Bundle.load("owner/absent")
