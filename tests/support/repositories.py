"""Real git, to set a scene and to judge what gitbrain left."""

import os
import subprocess
from pathlib import Path


def git(directory, *arguments):
    command = ["git", "-C", str(directory), "-c", "user.name=tester", "-c", "user.email=tester@example.com", *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    done = subprocess.run(command, capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="replace")


def assert_clean(brain):
    assert git(brain, "status", "--porcelain") == ""
    # fsck starts a process to verify each of these indexes, even where there is none.
    indexes = {"core.commitGraph": "info/commit-graph*", "core.multiPackIndex": "pack/multi-pack-index*"}
    absent = [setting for setting, files in indexes.items() if not any(Path(brain, ".git/objects").glob(files))]
    git(
        brain, *(word for setting in absent for word in ("-c", f"{setting}=false")), "fsck", "--strict", "--no-dangling"
    )


def all_bytes(directory):
    """Everything under a folder: names, contents, and git's objects unpacked."""
    found = [os.fsencode(path) + (path.read_bytes() if path.is_file() else b"") for path in directory.rglob("*")]
    for repository in directory.rglob(".git"):
        command = ["git", "--git-dir", repository, "cat-file", "--batch-all-objects", "--batch"]
        found.append(subprocess.run(command, capture_output=True, check=True).stdout)
    return b"\n".join(found)


def bare_repository(path):
    git(path.parent, "init", "-q", "--bare", "-b", "main", path)
    return path


def plain_clone(origin, tmp_path):
    git(tmp_path, "clone", "-q", origin, "plain")
    return tmp_path / "plain"


def commit_file(directory, name, text="x"):
    (directory / name).write_text(text)
    git(directory, "add", name)
    git(directory, "commit", "-qm", f"{name} {text}")


def tree_of(brain):
    return git(brain, "rev-parse", "HEAD^{tree}")
