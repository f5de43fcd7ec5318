"""The git program, for what dulwich does less well: the network, ancestry and packing."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from gitbrain.base.errors import GitbrainError
from gitbrain.base.locks import OUR_GIT

# What a calling git hook sets would point git at the wrong repository.
_INHERITED = r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|PREFIX|.*OBJECT_DIRECTOR.*|QUARANTINE_PATH)"
_SETTINGS = (
    "gc.auto=0",
    "maintenance.auto=false",
    "core.fsync=objects",
    "fetch.fsckObjects=true",
    "core.fsmonitor=false",
    "core.deltaBaseCacheLimit=16m",
    "pack.deltaCacheSize=8m",
    "gc.packRefs=false",
    "gc.writeCommitGraph=false",
    "fetch.writeCommitGraph=false",
    f"core.hooksPath={os.devnull}",
)
_NEVER_ASK = {"GIT_TERMINAL_PROMPT": "0", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}


def is_installed() -> bool:
    return shutil.which("git") is not None


def run(
    git_dir: str, *arguments: str, timeout: float | None = None, may_prompt: bool = False
) -> subprocess.CompletedProcess[str]:
    environment = _environment()
    environment |= {"GIT_DIR": git_dir, "LC_ALL": "C", OUR_GIT: "1"} | ({} if may_prompt else _NEVER_ASK)
    command = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    try:
        process = subprocess.Popen(
            command,
            cwd=os.path.dirname(git_dir),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            # With no terminal of its own, ssh cannot ask either.
            start_new_session=not may_prompt,
        )
    except FileNotFoundError:
        raise GitbrainError("no-git", "This needs the git program, which is not on PATH.", "Install git.") from None
    with process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except BaseException as error:
            _stop(process, whole_group=not may_prompt)
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            hint = "Nothing was lost. Try again, or allow longer: `gitbrain config set sync-timeout SECONDS`."
            raise GitbrainError("timeout", f"The remote did not finish within {timeout} seconds.", hint) from None
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def output(git_dir: str, *arguments: str, fine: tuple[int, ...] = (0,)) -> str:
    done = run(git_dir, *arguments)
    if done.returncode not in fine:
        hint = "Correct what git names, then try again."
        raise GitbrainError("git-failed", f"git {arguments[0]} failed: {done.stderr.strip()}", hint)
    return done.stdout


def ignores(folder: str, path: str) -> bool:
    """True only if git itself says that it would not track the path. A tracked file is never ignored."""
    return ask(folder, "check-ignore", "--quiet", "--", path) is not None


def ask(folder: str, *arguments: str, timeout: float | None = None) -> str | None:
    """What git says of a user's checkout. None if it fails, or is not installed."""
    with suppress(OSError, subprocess.TimeoutExpired), _start(folder, arguments) as git:
        try:
            answer = git.communicate(timeout=timeout)[0]
        except BaseException:
            _stop(git, whole_group=False)
            raise
        return answer.decode(errors="replace").strip() if git.returncode == 0 else None
    return None


def stream(folder: str, *arguments: str) -> Iterator[bytes]:
    """The same in pieces, for a long answer. Raises OSError if git fails."""
    with _start(folder, arguments) as git:
        assert git.stdout
        try:
            yield from iter(partial(os.read, git.stdout.fileno(), 1 << 16), b"")
        except GeneratorExit:
            git.kill()
            raise
    if git.returncode:
        raise OSError(f"git {arguments[0]} failed")


def _start(folder: str, arguments: tuple[str, ...]) -> "subprocess.Popen[bytes]":
    # A partial clone would fetch what it lacks, and a hook may not wait for the network.
    environment = _environment() | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    command = ["git", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false", *arguments]
    quiet = subprocess.DEVNULL
    return subprocess.Popen(command, cwd=folder, env=environment, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet)


def merge_bases(git_dir: str, one: str, other: str) -> list[str]:
    return output(git_dir, "merge-base", "--all", one, other, fine=(0, 1)).split()


def commits_between(git_dir: str, known: str | None, tip: str) -> list[str]:
    """What `tip` has and `known` lacks, parents first."""
    return output(
        git_dir, "rev-list", "--topo-order", "--reverse", tip, *([f"^{known}"] if known else []), "--"
    ).split()


def commits_touching(git_dir: str, tip: str, folders: list[str]) -> Iterator[str]:
    """Newest first and without merges, as git finds them, so that a caller who has enough can stop."""
    options = ("rev-list", "--full-history", "--no-merges", tip, "--", *folders)
    unfinished = b""
    for piece in stream(os.path.dirname(git_dir), f"--git-dir={git_dir}", *options):
        *lines, unfinished = (unfinished + piece).split(b"\n")
        yield from map(bytes.decode, lines)


def new_files(git_dir: str, known: str | None, tip: str) -> list[str]:
    """The paths of the files that a push of `tip` would send to a remote that has `known`."""
    commits = [tip, f"^{known}"] if known else [tip]
    lines = output(git_dir, "rev-list", "--objects", "--filter=object:type=blob", *commits, "--").split("\n")
    return [line[41:] for line in lines if line[41:]]


def _stop(process: "subprocess.Popen[Any]", whole_group: bool) -> None:
    """Stop git: ask first, so that it can remove its lock files, and kill it after two seconds."""
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            _kill_with_its_helpers(process.pid)
        elif whole_group:
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(2)
    process.kill()


def _kill_with_its_helpers(pid: int) -> None:
    """On Windows a pipe cannot be closed while a thread reads it, which lasts as long as any helper of git's lives."""
    import psutil

    with suppress(psutil.Error):
        git = psutil.Process(pid)
        for process in [git, *git.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not re.fullmatch(_INHERITED, name)}
