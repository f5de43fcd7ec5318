"""Run a command in a real process, and kill it or fill its disk at each step that changes a file."""

import errno
import io
import os
import shutil
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout

from gitbrain.base.durable import remove_tree
from gitbrain.cli.main import main
from support import forks

_FINISHED, _CRASHED = 99, 98


def at_each_step(user, fault, *arguments, every=1):
    """Yield the exit status of each run. Every run starts from the same home."""
    user.home.mkdir(exist_ok=True)
    start = shutil.copytree(user.home, f"{user.home}.start", symlinks=True)
    environment = os.environ | {"GITBRAIN_HOME": str(user.home)}
    words = ["-C", str(user.directory), *map(str, arguments)]
    for step in range(0, 2000, every):
        status = forks.call(_run, fault, step, words, environment=environment)
        if status == _FINISHED:
            assert step > 5
            return
        assert status in ((-signal.SIGKILL,) if fault == "kill" else (0, 1))
        yield status
        remove_tree(user.home)
        shutil.copytree(start, user.home, symlinks=True)
    raise AssertionError("the command never finished")


def _run(fault, steps_left, arguments):
    home = os.environ["GITBRAIN_HOME"]

    def watch(event, details):
        nonlocal steps_left
        allocates = event in ("os.rename", "os.mkdir") or (event == "open" and details[2] & os.O_CREAT)
        if not (allocates or event in ("os.remove", "os.rmdir", "sqlite3.connect")) or isinstance(details[0], int):
            return
        path = os.fsdecode(details[0])
        if not path.startswith(home) or (event in ("os.mkdir", "open") and os.path.exists(path)):
            return
        steps_left -= 1
        if steps_left < 0 and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if steps_left < 0 and allocates:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(watch)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            status = main(arguments)
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = _CRASHED
    os._exit(_FINISHED if steps_left >= 0 and status == 0 else status)
