"""Fetch and push, by the git program, so that SSH setup, credential helpers and proxies apply."""

import glob
import os
import re
import shlex
from typing import NamedTuple

from gitbrain.base import locks
from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.git import objects
from gitbrain.git.program import output, run
from gitbrain.home.brain import FIRST_PUSH, MAIN, Brain
from gitbrain.sync.remotes import Remote, shown


class Link(NamedTuple):
    brain: Brain
    name: str
    remote: Remote
    may_prompt: bool

    @property
    def has_pushed(self) -> bool:
        return self.brain.mark(f"pushed-{self.name}") == str(self.remote)

    def note_push(self) -> None:
        self.brain.set_mark(f"pushed-{self.name}", str(self.remote))
        self.brain.clear_mark(FIRST_PUSH)

    def tips(self) -> dict[str, str]:
        """The remote's branches as last fetched."""
        prefix = f"refs/remotes/{self.name}/"
        lines = output(self.brain.git_dir, "for-each-ref", "--format=%(refname) %(objectname)", prefix)
        return {ref.removeprefix(prefix): sha for ref, sha in map(str.split, lines.splitlines())}

    def fetch(self, every_branch: bool = True) -> dict[str, str]:
        """Fetch, and return the tips. After a purge, skip other branches: they would bring the purged objects back."""
        pattern = "*" if every_branch else f"{self.brain.branch}*"
        refspec = f"+refs/heads/{pattern}:refs/remotes/{self.name}/{pattern}"
        if self.remote.branch:
            refspec = f"+refs/heads/{self.remote.branch}:refs/remotes/{self.name}/{MAIN}"
        for left_by_a_kill in glob.glob(glob.escape(self.brain.git_dir) + "/refs/remotes/*/*.lock"):
            locks.outwait_git(left_by_a_kill, self.brain.path)
        options = ["--quiet", "--prune", "--no-tags", "--no-recurse-submodules"]
        # Merging, purging and undoing all read history, so a shallow or partial clone is made whole.
        if os.path.exists(os.path.join(self.brain.git_dir, "shallow")):
            options.append("--unshallow")
        is_partial = objects.is_partial(self.brain.git_dir)
        options += ["--refetch", "--no-filter"] if is_partial else []
        is_absent = "couldn't find remote ref refs/heads/"
        if not self._run("fetch", *options, "--", self.name, refspec, expected=is_absent):
            self.forget()
        if is_partial:
            unset = ["config", "--unset", f"remote.{self.name}.partialclonefilter"]
            output(self.brain.git_dir, *unset, fine=(0, 5))
        return self.tips()

    def forget(self) -> None:
        """Drop what was fetched of the brain's branch."""
        output(self.brain.git_dir, "update-ref", "-d", f"refs/remotes/{self.name}/{MAIN}")

    def push(self, commit: str, *, replacing: str | None = None) -> bool:
        """False if another machine pushed first. Only a purge passes `replacing`, the tip that it expects."""
        branch = f"refs/heads/{self.remote.branch or self.brain.branch}"
        lease = [f"--force-with-lease={branch}:{replacing}"] if replacing else []
        options = ["--porcelain", "--no-verify", "--no-follow-tags", "--no-signed", *lease]
        raced = r"fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref|incorrect old value"
        return self._run("push", *options, "--", self.name, f"{commit}:{branch}", expected=raced)

    def _run(self, *arguments: str, expected: str | None = None) -> bool:
        timeout = self.brain.home.setting("sync-timeout")
        done = run(self.brain.git_dir, *arguments, timeout=timeout, may_prompt=self.may_prompt)
        # As main/x beside main: no race, though git reports it in the same words.
        is_misnamed = "exists; cannot create" in done.stderr
        if done.returncode == 0 or (expected and re.search(expected, done.stdout + done.stderr) and not is_misnamed):
            return done.returncode == 0
        if "fsck error" in done.stderr:
            hint = "Run `git fsck` there to see which, and remove it from its history."
            raise Refused("unsafe-remote", "The remote holds an unsafe or malformed object. Nothing was fetched.", hint)
        lines = [line.strip() for line in (done.stderr + done.stdout).splitlines()]
        said = " ".join(
            line for line in lines if line and not re.match("To |Done|hint:|Please make|and the repo", line)
        )
        url = shlex.quote(shown(self.remote.url))
        raise GitbrainError(
            f"{arguments[0]}-failed",
            f"Could not {arguments[0]}: {shown(said)[:600]}",
            f"Nothing was lost. Check that `git ls-remote {url}` works, then sync again."
            if arguments[0] == "fetch"
            else "Nothing was lost. Check your right to push there, then sync again.",
        )
