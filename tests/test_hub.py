"""Downloading models, from a stand-in for the Hub."""

import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants, hf_hub_download
from stand_in_hub import StandInHub

from ctrlgen import Bundle
from ctrlgen.errors import BundleError
from ctrlgen.files.hub import HubError, fetch, fetch_config
from ctrlgen.models.backbone import FILES, Backbone

SMALL = {"config.json": b"{}", "a.txt": b"aaaa", "more/b.txt": b"bb", "pytorch_model.bin": b"c"}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with StandInHub(tmp_path / "cache") as hub:
        hub.attach(monkeypatch)
        yield hub


@pytest.fixture
def disconnect(monkeypatch):
    return lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def test_a_backbone_is_downloaded_once_at_its_commit_and_as_safetensors(hub):
    commit = hub.publish("owner/tiny", dict.fromkeys([*FILES, "pytorch_model.bin"], b"x"))
    backbone = f"Backbone(name='owner/tiny', revision='{commit}', megabytes=12)"
    script = f"from ctrlgen.models.backbone import Backbone; print({backbone}.fetch())"
    command = [sys.executable, "-c", script]
    first = subprocess.run(command, env=hub.environment(), capture_output=True, text=True)
    assert "Downloading owner/tiny (12 MB)" in first.stderr and "100%" in first.stderr
    assert all(commit in path for path in hub.asked if "owner/tiny" in path)
    hub.asked.clear()
    folder = Backbone(name="owner/tiny", revision=commit).fetch()
    assert (str(folder), {*contents(folder)}, hub.asked) == (first.stdout.strip(), {*FILES}, [])


def test_patterns_choose_the_files_and_a_cached_commit_needs_no_request(hub, capsys):
    commit = hub.publish("owner/small", SMALL)
    folder = fetch("owner/small", commit, ["*.txt", "absent.json"])
    assert contents(folder) == {"a.txt": b"aaaa", "more/b.txt": b"bb"}
    hub.asked.clear()
    capsys.readouterr()
    assert fetch("owner/small", commit, ["*.txt", "absent.json"]) == folder
    assert (hub.asked, capsys.readouterr().err) == ([], "")


def test_a_branch_is_followed_and_offline_its_last_commit_serves(hub, disconnect):
    for text in (b"old", b"newer"):
        hub.publish("owner/small", SMALL | {"a.txt": text})
        assert contents(fetch("owner/small", None, ["a.txt"]))["a.txt"] == text
    disconnect()
    assert contents(fetch("owner/small", None, ["*a.txt"]))["a.txt"] == b"newer"


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_backbone_is_downloaded_again(hub, backbone, name, capsys):
    pinned = Backbone(name="owner/tiny", revision=hub.publish("owner/tiny", backbone))
    path, whole = pinned.fetch() / name, (backbone / name).read_bytes()
    path.write_bytes(whole[:-20])
    pinned.load(rank=2, dim=8)
    assert path.read_bytes() == whole and f"{name} is damaged" in capsys.readouterr().err


def test_a_backbone_that_transformers_cached_is_used_if_it_is_whole(hub, backbone):
    pinned = Backbone(name="owner/tiny", revision=hub.publish("owner/tiny", backbone))
    for name in FILES:
        hf_hub_download(pinned.name, name)
    hub.asked.clear()
    weights = pinned.fetch() / "model.safetensors"
    assert hub.asked == []
    weights.write_bytes((whole := weights.read_bytes())[:-20])
    assert (pinned.fetch() / weights.name).read_bytes() == whole


def test_a_failure_names_its_cause_and_gives_the_callers_advice(hub, disconnect):
    commit = hub.publish("owner/small", SMALL)
    hub.refuse(403)
    with pytest.raises(HubError, match=r"download owner/small .*403.*\)\. Try later\.$"):
        fetch("owner/small", commit, ["*.txt"], advice="Try later.")
    disconnect()
    with pytest.raises(HubError, match=r"offline mode.*\)\. Try later\.$"):
        fetch("owner/small", commit, ["*.txt"], advice="Try later.")


def test_a_hub_that_never_answers_is_given_up_at_the_longer_timeout(hub, monkeypatch):
    from huggingface_hub import HfApi

    commit, timeouts, model_info = hub.publish("owner/small", SMALL), [], HfApi.model_info

    def impatient(*args, timeout, **options):
        timeouts.append(timeout)
        return model_info(*args, timeout=0.05, **options)

    monkeypatch.setattr(HfApi, "model_info", impatient)
    hub.hold("/api/")
    for users_timeout in (10, 300):
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", users_timeout)
        with pytest.raises(HubError, match="Timeout"):
            fetch("owner/small", commit, ["*.txt"])
    assert timeouts == [60, 300]


@pytest.fixture
def publish(hub, toy_folder):
    """Publishes the toy model as owner/toy, with this card."""
    files = contents(toy_folder)
    return lambda card, *branch: hub.publish("owner/toy", files | {"README.md": card}, *branch)


def test_a_hub_model_can_be_pinned_and_no_owners_folder_blocks_it(
    hub, publish, disconnect, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "owner").mkdir()
    publish(b"a")
    names = ["owner/toy", "owner/toy@v1", f"owner/toy@{publish(b'b', 'v1')}"]
    assert [Bundle.load(name).card for name in names] == ["a", "b", "b"]
    with pytest.raises(BundleError, match=r"cannot download owner/absent.*no folder of that name"):
        Bundle.load("owner/absent")
    disconnect()
    assert [Bundle.load(name).card for name in names] == ["a", "b", "b"]


def test_another_librarys_model_is_refused_before_its_weights_are_downloaded(hub, backbone):
    hub.publish("owner/roberta", backbone)
    with pytest.raises(BundleError, match="not a ctrlgen model"):
        Bundle.load("owner/roberta")
    assert not any("safetensors" in path for path in hub.asked)


def test_a_push_between_two_downloads_mixes_nothing(publish, monkeypatch):
    def download_then_push(*args):
        path = fetch_config(*args)
        publish(b"b")
        return path

    publish(b"a")
    monkeypatch.setattr("ctrlgen.files.hub.fetch_config", download_then_push)
    assert Bundle.load("owner/toy").card == "a"


def test_a_model_is_never_loaded_without_its_classifiers(hub, publish, disconnect):
    publish(b"a")
    hub.refuse(403, "/tree/")
    with pytest.raises(BundleError, match="cannot download owner/toy"):
        Bundle.load("owner/toy")
    hub.release()
    folder = Bundle.load("owner/toy").folder
    shutil.rmtree(folder / "classifiers")
    assert set(Bundle.load("owner/toy").classifiers) == {"pos", "semantic", "parser"}
    shutil.rmtree(folder / "classifiers")
    disconnect()
    with pytest.raises(BundleError, match=r"cannot download owner/toy.*offline"):
        Bundle.load("owner/toy")
