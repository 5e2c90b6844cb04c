"""Serving the page. It is mounted rather than launched: `launch` is what opens Gradio's tunnels."""

import socket
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI

from ctrlgen.play.guard import Guard
from ctrlgen.play.models import Models
from ctrlgen.play.page import build_page
from ctrlgen.play.runner import Runner
from ctrlgen.text.terminal import say

STYLE = Path(__file__).with_name("page.css")


def serve(models: Models, listener: socket.socket) -> None:
    """Until it is interrupted."""
    runner = Runner(models)
    app = gr.mount_gradio_app(
        FastAPI(),
        build_page(models, runner),
        path="/",
        theme=gr.themes.Base(primary_hue="indigo"),  # its fonts come with Gradio
        css=STYLE.read_text("utf-8"),
        footer_links=[],
        run_history=False,
        show_error=False,
        ssr_mode=False,
    )
    guard = Guard(app)
    config = uvicorn.Config(guard, log_level="warning", ws="none", proxy_headers=False)
    host, port = listener.getsockname()
    say(f"Open http://{host}:{port}/?key={guard.key} in a browser. Ctrl-C stops it.")
    _Server(config, runner).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, runner: Runner) -> None:
        super().__init__(config)
        self._runner = runner

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Without waiting for a run to finish, or for open pages to hang up."""
        self._runner.stop()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)
