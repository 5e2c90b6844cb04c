"""Serving the page. It is mounted rather than launched: `launch` is what opens Gradio's tunnels."""

import socket
from pathlib import Path

import gradio as gr
import uvicorn
from fastapi import FastAPI

from ctrlgen.play.guard import Guard
from ctrlgen.play.models import Models
from ctrlgen.play.page import build_page
from ctrlgen.play.writer import Writer
from ctrlgen.terminal import say

STYLE = Path(__file__).with_name("page.css")


def serve(models: Models, listener: socket.socket) -> None:
    """Until it is interrupted."""
    writer = Writer(models)
    app = gr.mount_gradio_app(
        FastAPI(),
        build_page(models, writer),
        path="/",
        theme=gr.themes.Base(primary_hue="indigo"),  # its fonts come with Gradio
        css=STYLE.read_text("utf-8"),
        footer_links=[],
        run_history=False,
        show_error=False,
        ssr_mode=False,
    )
    config = uvicorn.Config(
        Guard(app), log_level="warning", ws="none", proxy_headers=False, timeout_graceful_shutdown=1
    )
    host, port = listener.getsockname()
    say(f"Open http://{host}:{port}/ in a browser. Ctrl-C stops it.")
    try:
        uvicorn.Server(config).run([listener])
    finally:
        writer.stop()
