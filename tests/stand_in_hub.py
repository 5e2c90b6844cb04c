"""A stand-in for the Hugging Face Hub, on the loopback address.

with StandInHub(tmp_path / "cache") as hub:
    commit = hub.publish("owner/tiny", folder)
    hub.attach(monkeypatch)  # for this process; give a subprocess `env=hub.environment()`
    hub.refuse(403)  # every request fails, until `hub.release()`
    hub.hold("model.safetensors")  # its download hangs, until `hub.release()`
"""

import hashlib
import json
import os
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

API = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?/?")
FILE = re.compile(r"/([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)")


def digest(content):
    return hashlib.sha1(content).hexdigest()


class StandInHub(ThreadingHTTPServer):
    def __init__(self, cache):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cache, self.url = Path(cache), f"http://127.0.0.1:{self.server_port}"
        self.revisions = {}  # (name, branch or commit) -> (commit, {file: bytes})
        self.asked = []  # the path of each request
        self.refused, self.status = None, None
        self.held, self.holding, self.released = None, threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self.shutdown()
        self.server_close()

    def publish(self, name, files, branch="main", commit=None):
        """Serve a folder, or a dict of names and bytes. Returns the commit."""
        if not isinstance(files, dict):
            paths = (path for path in Path(files).rglob("*") if path.is_file())
            files = {path.relative_to(files).as_posix(): path.read_bytes() for path in paths}
        commit = commit or digest(str([(n, digest(c)) for n, c in sorted(files.items())]).encode())
        self.revisions[name, branch] = self.revisions[name, commit] = commit, files
        return commit

    def refuse(self, status, part=""):
        """A request whose path contains `part` gets this HTTP error. The client retries a 5xx."""
        self.refused, self.status = part, status

    def hold(self, part):
        """A GET whose path contains `part` gets no answer. `holding` is set when one arrives."""
        self.held = part
        self.holding.clear()
        self.released.clear()

    def release(self):
        self.held = self.refused = None
        self.released.set()

    def environment(self):
        """For a subprocess that knows no other Hub, cache or token."""
        return {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(self.cache / "home"),
            "HF_HUB_CACHE": str(self.cache),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
            "NO_PROXY": "127.0.0.1",
        }

    def attach(self, monkeypatch):
        """Point this process at the stand-in. huggingface_hub has already read its variables."""
        from huggingface_hub import close_session, constants, hf_api

        settings = {
            "ENDPOINT": self.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": self.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(self.cache),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_ETAG_TIMEOUT": constants.DEFAULT_ETAG_TIMEOUT,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", self.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "127.0.0.1")
        close_session()  # a new HTTP client reads the proxy variables again


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.asked.append(path)
        if self.command == "GET" and hub.held is not None and hub.held in path:
            hub.holding.set()
            hub.released.wait()
        refused = hub.refused is not None and hub.refused in path
        status, headers, body = (hub.status, {}, b"") if refused else self.answer(path)
        with suppress(ConnectionError):  # the client may have stopped waiting
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

    do_GET = do_HEAD

    def answer(self, path):
        if not (match := API.fullmatch(path) or FILE.fullmatch(path)):
            return 404, {"X-Error-Code": "EntryNotFound"}, b""
        name, kind, revision = match[1], match[2], match[3] or "main"
        if (name, revision) not in self.server.revisions:
            known = any(name == published for published, _ in self.server.revisions)
            return 404, {"X-Error-Code": "RevisionNotFound" if known else "RepoNotFound"}, b""
        commit, files = self.server.revisions[name, revision]
        headers = {"X-Repo-Commit": commit}
        if kind == "resolve":
            if (content := files.get(match[4])) is None:
                return 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
            return 200, headers | {"ETag": f'"{digest(content)}"'}, content
        tree = [
            {"type": "file", "path": file, "size": len(content), "oid": digest(content)}
            for file, content in files.items()
        ]
        info = {"id": name, "sha": commit, "siblings": [{"rfilename": file} for file in files]}
        return 200, headers, json.dumps(tree if kind == "tree" else info).encode()

    def log_message(self, *_):
        """Keep stderr for what the product writes."""
