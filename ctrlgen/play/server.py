"""Serving the page. Gradio is mounted, since its `launch` can open a public tunnel."""

import os
import socket
from pathlib import Path
from types import FrameType

import gradio as gr
import uvicorn
from fastapi import FastAPI

from ctrlgen.play.guard import Guard
from ctrlgen.play.models import Models
from ctrlgen.play.page import build_page
from ctrlgen.play.tasks import collecting_notes
from ctrlgen.text.terminal import print_note

STYLE = Path(__file__).with_name("page.css")


def serve(models: Models, listener: socket.socket) -> None:
    """Serve until the process is interrupted."""
    app = gr.mount_gradio_app(
        FastAPI(),
        build_page(models),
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
    print_note(f"Open http://{host}:{port}/?key={guard.key} in a browser. Ctrl-C stops it.")
    with collecting_notes():
        _Server(config).run([listener])


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Exit at once. Nothing needs saving, and a normal exit would wait for any download."""
        os._exit(128 + sig)
