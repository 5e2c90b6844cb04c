"""Fetching data, against a server on the loopback address."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ctrlgen import CtrlgenError
from ctrlgen.eval import data, e2e

CONTENT = b"mr,ref\n" * 100


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = {"/whole": CONTENT, "/truncated": CONTENT[:50], "/wrong": CONTENT.upper()}
        self.send_response(200 if self.path in body else 404)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(body.get(self.path, b""))


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.delenv("CTRLGEN_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def point_at(path):
            url = f"http://127.0.0.1:{server.server_port}/{path}"
            source = data.Source(url, hashlib.sha256(CONTENT).hexdigest())
            monkeypatch.setitem(data.SOURCES, "a/b.csv", source)

        yield point_at
        server.shutdown()


def test_a_download_is_checked_and_kept(serve):
    serve("whole")
    assert data.data_file("a/b.csv").read_bytes() == CONTENT
    serve("absent")
    assert data.data_file("a/b.csv").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "complaint"),
    [("truncated", "Save it as .*a/b.csv"), ("absent", "404"), ("wrong", "wrong checksum")],
)
def test_a_bad_download_leaves_nothing_behind(serve, tmp_path, path, complaint):
    serve(path)
    with pytest.raises(CtrlgenError, match=complaint):
        data.data_file("a/b.csv")
    assert not list(tmp_path.rglob("*.csv*"))


def test_a_data_folder_that_lacks_a_file_says_which(serve, tmp_path, monkeypatch):
    serve("whole")
    monkeypatch.setenv("CTRLGEN_DATA", str(tmp_path))
    with pytest.raises(CtrlgenError, match=r"CTRLGEN_DATA lacks a/b\.csv"):
        data.data_file("a/b.csv")


def test_target_sentences_are_held_out_however_they_were_split(tmp_path, monkeypatch):
    words = ["START", "It", "isn", "'", "t", "£", "20", "-", "25", ".", "\n", "END"]
    (tmp_path / "targets").write_text(json.dumps({"words_": words}))
    (tmp_path / "rows").write_text("mr,ref\nname[A],It isn't  £20-25.\nname[B],It is.\n", "utf-8")
    monkeypatch.setattr(e2e, "data_file", lambda name: tmp_path / name)
    assert e2e._without(e2e._read("rows"), "targets") == [(["It", "is", "."], {"name": "B"})]
