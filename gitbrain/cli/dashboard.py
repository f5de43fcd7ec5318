"""ui."""

import os
import sys
import threading

import click

from gitbrain.base.system import is_terminal
from gitbrain.cli.base import Invocation, command


@command("ui", "ui --port 8420 --no-open")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", default=0, help="Default: any that is free.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(cli: Invocation, port: int, no_open: bool) -> None:
    """See and correct the memory in a browser.

    At a terminal it offers every brain on this machine. Otherwise it shows what this project may see.
    """
    import webbrowser

    from gitbrain.web import server

    view, is_person = cli.view, is_terminal(sys.stdin)
    has_more = any(m.project.id not in view.ids or m.project.private for m in view.resolution.registry.members)
    sees_all = is_person and (not has_more or cli.agrees("Show every project on this machine, private ones too?"))
    cli.close()

    def announce(url: str) -> None:
        scope = "every project" if sees_all else "what this project may see"
        cli.reply({"url": url, "all_brains": sees_all}, lambda _: [url, f"It shows {scope}. Ctrl-C stops it."])
        # With no screen, Python would start a browser in this terminal.
        has_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
        if is_person and has_screen and not no_open:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    server.serve(os.path.abspath(cli.directory), port, sees_all=sees_all, on_ready=announce)
