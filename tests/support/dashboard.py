"""A running dashboard."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

PAGES = ["", "memories", "patterns", "directives", "tasks", "leads", "inbox", "measures", "sessions", "review", "add"]


@contextmanager
def dashboard(user, typing=None):
    """Its address. `typing` is what a person at a terminal answers."""
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{typing}\n".encode())
    with user.spawn("ui", "--json", "--no-open", stdin=subprocess.DEVNULL if typing is None else terminal) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1].decode()
            os.close(keyboard)
            os.close(terminal)
            assert "Traceback" not in errors, errors
            assert process.returncode == 0, errors
