"""Real processes that do not wait for imports: each is a fork of a server that has loaded gitbrain."""

import atexit
import functools
import gc
import importlib
import marshal
import os
import pkgutil
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

import gitbrain
from gitbrain.cli import launch
from gitbrain.cli.main import main
from support import relay

# What gitbrain's modules import only once they need it, and what the faults need.
_ALSO_LOADED = "dulwich.index dulwich.repo filelock psutil pyrage support.faults tzlocal"
# Their libraries would double the cost of every fork, so the commands that use them have a second server.
_HEAVY = ("gitbrain.web",)
_starting = threading.Lock()


def command(arguments):
    """The words that stand for `gitbrain` before these arguments."""
    return [sys.executable, "-I", "-S", relay.__file__, _address(is_heavy=arguments[:1] == ("ui",))]


def call(function, *arguments, environment):
    """Run a module's function in a process of its own. Returns the exit status, or a fatal signal's negative."""
    return relay.call(_address(is_heavy=False), f"{function.__module__}:{function.__name__}", arguments, environment)


def console_script(*arguments):
    sys.argv = ["gitbrain", *arguments]
    launch.run()


def _address(is_heavy):
    if sys.platform == "win32":
        pytest.skip("needs fork")
    with _starting:
        return _start_server(is_heavy)


@functools.cache
def _start_server(is_heavy):
    folder = tempfile.mkdtemp()
    address = os.path.join(folder, "forks")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from support import forks; forks.serve({listener.fileno()}, {is_heavy})"],
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    atexit.register(shutil.rmtree, folder)
    atexit.register(server.communicate)
    return address


def serve(descriptor, is_heavy):
    """The server ends with its input. A fork ends as a script would, whether it returns, exits or raises."""
    gc.disable()
    _load(is_heavy)
    _rehearse()
    gc.freeze()
    streams, function, arguments, environment, directory = _fork_for_each_caller(socket.socket(fileno=descriptor))
    _take_over(streams, environment, directory)
    sys.exit(pkgutil.resolve_name(function)(*arguments))


def _load(is_heavy):
    modules = [module.name for module in pkgutil.walk_packages(gitbrain.__path__, "gitbrain.")]
    for name in [*modules, *_ALSO_LOADED.split()]:
        if not name.endswith(".__main__") and (is_heavy or not name.startswith(_HEAVY)):
            importlib.import_module(name)


def _rehearse():
    """Patterns are compiled and modules imported on first use, which would otherwise be in every fork."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.clear()
        os.environ.update(HOME=f"{folder}/user", GITBRAIN_HOME=f"{folder}/home")
        os.mkdir(f"{folder}/work")
        for line in ("init", "remember one", "remember one --tag x", "share --apply", "recall one", "brief"):
            assert main(["-C", f"{folder}/work", *line.split()]) == 0, line


def _fork_for_each_caller(listener):
    """Returns only in a fork, with its caller's streams and request."""
    endings, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.set_wakeup_fd(alarm.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    callers = {}
    while True:
        ready = select.select([sys.stdin, endings, listener, *callers], [], [])[0]
        if sys.stdin in ready:
            for pid in callers.values():
                os.kill(pid, signal.SIGKILL)
            os._exit(0)
        if endings in ready:
            endings.recv(4096)
        for caller, pid in list(callers.items()):
            if caller in ready:  # It has nothing more to say, so it has been killed.
                os.kill(pid, signal.SIGKILL)
            ended, status = os.waitpid(pid, 0 if caller in ready else os.WNOHANG)
            if ended:
                with caller, suppress(OSError):
                    caller.sendall(relay.NUMBER.pack(os.waitstatus_to_exitcode(status)))
                del callers[caller]
        if listener in ready:
            caller = listener.accept()[0]
            streams = socket.recv_fds(caller, 1, 3)[1]
            with caller.makefile("rb") as request:
                job = marshal.load(request)
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for connection in (listener, endings, alarm, caller, *callers):
                    connection.close()
                return streams, *job
            for stream in streams:
                os.close(stream)
            callers[caller] = pid
            with suppress(OSError):
                caller.sendall(relay.NUMBER.pack(pid))


def _take_over(streams, environment, directory):
    """Become what the caller's own child would be."""
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, closefd=False)
