"""The hook that `install` writes: hand the host's call to a running `gitbrain mcp`, or else answer it here.

It runs under `python -I -S`, by itself and not as part of the package, and imports next to nothing. Loading
even `os` or `socket` would take as long as the server's answer. `gitbrain hook` comes here too, except on Windows.
"""

import _socket
import marshal
import posix
import sys

SOCKETS = "state/sockets"
_GREETING_SECONDS, _ANSWER_SECONDS = 0.1, 10
_VARIABLES_OF_HOSTS = tuple(
    b"GITBRAIN_ CLAUDE_ CODEX_H COPILOT_H COPILOT_PL COPILOT_PROJ CURSOR_ GEMINI_CLI_H HERMES_H PLUGIN_ROOT".split()
)
_VARIABLES_OF_THE_USER = (b"HOME", b"XDG_DATA", b"TZ", b"LANG", b"LC_")


def main() -> None:
    """The command line is this folder, the word hook, the host's name and its options."""
    run(sys.argv[1], sys.argv[3:])


def run(folder: str, arguments: list[str]) -> None:
    """Print the answer, and end the process."""
    environment = {
        _text(name): _text(value)
        for name, value in posix.environ.items()
        if name.startswith(_VARIABLES_OF_HOSTS + _VARIABLES_OF_THE_USER)
    }
    try:
        directory = posix.getcwd()
    except OSError:
        directory = "/"
    given = sys.stdin.buffer.read() if sys.stdin else b""
    request = arguments, given, environment, directory, posix.getppid(), posix.urandom(6).hex()
    options = dict(zip(arguments[1::2], arguments[2::2], strict=False))
    home = options.get("--home") or environment.get("GITBRAIN_HOME") or "~/.gitbrain"
    if home.startswith("~/"):
        home = environment.get("HOME", "~") + home[1:]
    try:
        answer = _from_a_server(home, build(folder), marshal.dumps(request), environment.get("CLAUDE_PROJECT_DIR"))
    except (OSError, EOFError, ValueError, TypeError):
        answer = None
    if answer is None:
        # What -S left out, and the folder that holds the package, wherever it was installed.
        import gc
        import site

        gc.disable()
        if sys.flags.no_site:
            sys.path[-1] = folder.rsplit("/", 2)[0]
            site.main()
        from gitbrain.hosts import hook

        answer = hook.answer(hook.Request(*request), hook.Means(may_fork=True))
    try:
        for stream, text in zip((sys.stdout, sys.stderr), answer, strict=True):
            stream.write(text)
            stream.flush()
    finally:
        posix._exit(0)


def build(folder: str) -> bytes:
    """Names the installed code. A server that started before an upgrade has another name, and is not asked."""
    status = posix.stat(f"{folder}/../__init__.py")
    return b"gitbrain %d %d %d\n" % (status.st_dev, status.st_ino, status.st_mtime_ns)


def _from_a_server(home: str, ours: bytes, request: bytes, directory: str | None) -> tuple[str, str] | None:
    """Any server of this home can answer. One that was started in this directory has its caches open."""
    nearest = f"{posix.stat(directory or '.').st_ino}-"
    # From inside the folder, since a socket's path may not be much over 100 bytes.
    posix.chdir(f"{home}/{SOCKETS}")
    for name in sorted(posix.listdir("."), key=lambda name: not name.startswith(nearest)):
        if name.startswith("."):
            continue
        server = _socket.socket(_socket.AF_UNIX)
        try:
            server.settimeout(_GREETING_SECONDS)
            server.connect(name)
            if server.recv(200) == ours:
                server.settimeout(_ANSWER_SECONDS)
                server.sendall(request)
                server.shutdown(_socket.SHUT_WR)
                reply, complaint = marshal.loads(read_all(server))
                return reply, complaint
        except ConnectionRefusedError:
            posix.unlink(name)  # Its server was killed.
        except BlockingIOError:
            pass  # Its server has long been stopped, and its queue is full.
        finally:
            server.close()
    return None


def read_all(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def _text(value: bytes) -> str:
    return value.decode(sys.getfilesystemencoding(), "surrogateescape")
