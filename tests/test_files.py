"""Writing files, and failing to."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ctrlgen.errors import BundleError
from ctrlgen.files.atomic import check_writable, write_atomically


def test_nothing_is_written_through_a_link(tmp_path, monkeypatch):
    (outside := tmp_path / "outside").write_text("mine")
    (folder := tmp_path / "folder").mkdir()
    for name in ("a", ".a.partial", ".guessed.partial"):
        (folder / name).symlink_to(outside)
    write_atomically({folder / "a": "new"})
    monkeypatch.setattr("secrets.token_hex", lambda size: "guessed")
    with pytest.raises(BundleError, match="cannot write"):
        write_atomically({folder / "a": "newer"})
    assert (outside.read_text(), (folder / "a").read_text()) == ("mine", "new")


def test_a_private_file_with_the_longest_name_is_replaced_and_stays_private(tmp_path):
    (path := tmp_path / ("x" * 255)).touch(0o600)
    write_atomically({path: "new"})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_checking_a_path_leaves_nothing(tmp_path):
    check_writable(tmp_path / "new" / "deeper" / "file")
    with pytest.raises(BundleError, match="too long"):
        check_writable(tmp_path / "new" / ("x" * 300) / "file")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_on_stdout_is_one_line(toy_folder):
    command = [sys.executable, "-m", "ctrlgen", "controls", "--model", toy_folder]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2 and run.stderr.endswith(f"{os.strerror(28)}.\n")
    assert len(run.stderr.splitlines()) == 1
