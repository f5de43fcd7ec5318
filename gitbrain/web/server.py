"""Serve the dashboard on loopback, until interrupted."""

import gc
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from gitbrain.base.errors import GitbrainError
from gitbrain.web.app import Dashboard


def serve(directory: str, port: int, *, sees_all: bool, on_ready: Callable[[str], None]) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise GitbrainError("port", f"Port {port} cannot be used: {error.strerror}.", "Leave out --port.") from None
    with listener, suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        dashboard = Dashboard(directory, sees_all=sees_all)
        # An access log would print the token, and what was searched for.
        options = uvicorn.Config(
            dashboard.app(port), log_level="warning", access_log=False, lifespan="off", ws="none",
            proxy_headers=False, server_header=False, timeout_graceful_shutdown=5,
        )  # fmt: skip
        gc.freeze()
        gc.enable()
        threading.Thread(target=dashboard.warm_up, daemon=True).start()
        on_ready(f"http://127.0.0.1:{port}{dashboard.prefix}/")
        uvicorn.Server(options).run([listener])
