"""Try controls on a local page, in a browser."""

import argparse
import os
import socket
from importlib.util import find_spec

from ctrlgen.cli.options import add_model, add_writer
from ctrlgen.errors import CtrlgenError, InputError

LOOPBACK, PORT = "127.0.0.1", 7860
# With these, Gradio and FastAPI would share the page, serve folders, or report to other hosts.
IGNORED_VARIABLES = ("GRADIO_", "FASTAPI_OTEL_")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_writer(parser)
    parser.add_argument("--port", type=int, default=PORT, help=f"default: {PORT}; 0 for any")


def run(args: argparse.Namespace) -> int:
    if not find_spec("gradio"):
        raise CtrlgenError(
            "the page needs Gradio. Install ctrlgen's `play` extra: "
            "in its folder, run pip install '.[play]'"
        )
    with _listen(args.port) as listener:
        _isolate()
        from ctrlgen.devices import keep_freed_memory
        from ctrlgen.play.models import Models
        from ctrlgen.play.server import serve

        keep_freed_memory()
        serve(Models(args.model, args.device, args.writer), listener)
    return 0


def _listen(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise InputError(f"--port must be from 0 to 65535, not {port}.")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Pass another --port, or 0 for any."
        ) from error


def _isolate() -> None:
    """Call this before Gradio is imported, since it reads some of its variables on import."""
    for name in [name for name in os.environ if name.startswith(IGNORED_VARIABLES)]:
        del os.environ[name]
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # or wordlist=- would wait for the terminal
