"""A chat server on loopback, which replies from a script."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SILENCE = object()


def reply(content, finish="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}


class Handler(BaseHTTPRequestHandler):
    """It plays `server.script`, and then names the seed. It gives one choice, whatever `n` is."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        script = self.server.script
        step = script.pop(0) if script else reply(f"Tea {body.get('seed')}.")
        if step is SILENCE:
            self.server.closing.wait()
            return
        status, answer = step
        data = answer.encode() if isinstance(answer, str) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(data)))
        self.send_header("retry-after", "0.01")
        self.send_header("location", "/moved")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.seen, server.closing = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.name = f"{server.url}/v1#tiny:1b"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()
