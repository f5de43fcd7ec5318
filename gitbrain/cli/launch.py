"""The process around a command: how it starts and how it ends."""

import gc
import os
import sys


def run() -> None:
    # A command lives for a tenth of a second; looking for cycles would only slow its imports.
    gc.disable()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    status = 0
    if not _answer_hook(arguments):
        from gitbrain.cli.head_start import scanner_for

        scanner = scanner_for(arguments)
        from gitbrain.cli.main import main

        status = main(arguments, scanner)
    sys.stderr.flush()
    # Everything is closed and flushed, and tearing the interpreter down would add a tenth to the run.
    os._exit(status)


def _answer_hook(arguments: list[str]) -> bool:
    """Answer a hook in its usual form without importing click: it runs before every prompt."""
    names = arguments[2::2]
    if arguments[:1] != ["hook"] or len(arguments) % 2 or arguments[1][:1] == "-" or set(names) - {"--pin", "--home"}:
        return False
    if sys.platform == "win32":
        from gitbrain.hosts import hook

        hook.run(arguments[1:])
    else:
        from gitbrain.hosts import client

        client.run(os.path.dirname(client.__file__), arguments[1:])
    return True
