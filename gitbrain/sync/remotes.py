"""A brain's remotes, which live in its git config."""

import os
import re
from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

from dulwich.config import ConfigFile
from dulwich.refs import Ref, check_ref_format

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.git.objects import editing_config
from gitbrain.git.program import output
from gitbrain.home.brain import FIRST_PUSH, MAIN, SYNC_FAILED, TEAM_FILE, TRUSTED, Brain, all_brains
from gitbrain.projects import claims
from gitbrain.projects.places.checkout import normalise_remote
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member

_BRANCH_KEY = "gitbrainBranch"


class Remote(NamedTuple):
    url: str
    branch: str | None = None
    """The one branch that holds the brain, in a repository that holds other things too."""

    def __str__(self) -> str:
        return f"branch {self.branch} of {shown(self.url)}" if self.branch else shown(self.url)


def of(brain: Brain) -> dict[str, Remote]:
    """By name."""
    if not brain.has_remote:
        return {}
    config = ConfigFile.from_path(os.path.join(brain.git_dir, "config"))

    def first(section: tuple[bytes, ...], key: str) -> str | None:
        return next(map(os.fsdecode, config.get_multivar(section, key)), None)

    sections = (section for section in config.sections() if section[0] == b"remote" and len(section) == 2)
    return {s[1].decode(): Remote(url, first(s, _BRANCH_KEY)) for s in sections if (url := first(s, "url"))}


def shown(url: str) -> str:
    """Without a password or token."""
    return re.sub(r"(?<=://)[^/\s]*:[^/\s]*@|(?<=https://)[^/\s]*@|(?<=http://)[^/\s]*@", "", url)


def checked(directory: str, url: str, branch: str | None = None) -> Remote:
    """A path is taken from `directory`."""
    url = url.strip()
    if not url or url.startswith("-") or not url.isprintable():
        raise BadInput("bad-url", "That is not a remote's URL.", "Give one such as git@example.com:me/brain.git.")
    if branch is not None and (branch[:1] == "-" or branch == "HEAD" or not _is_branch_name(branch)):
        raise BadInput("bad-branch", "That cannot be a branch's name.", "Give one such as gitbrain.")
    is_path = not re.match(r"[^/\\]{2,}:", url)
    return Remote(os.path.realpath(os.path.join(directory, os.path.expanduser(url))) if is_path else url, branch)


def _is_branch_name(text: str) -> bool:
    return text.isprintable() and all(text.split("/")) and check_ref_format(Ref(f"refs/heads/{text}".encode()))


def chosen_brain(view: View, shared: bool, *, create: bool = False) -> Brain:
    """The current project's brain, or the shared one where that is asked for or there is no project."""
    if create and not shared and (view.is_nowhere or (view.member and view.member.brain.is_shared)):
        alone = "go to its directory" if view.is_nowhere else "first run `gitbrain share --off --apply`"
        raise Refused(
            "shared-brain",
            "This would be the shared brain's remote, and the next sync would send it every shared project.",
            f"If you mean that, run `gitbrain remote add URL --shared`. To sync one project alone, {alone}.",
        )
    if not shared and (view.member or create):
        return settled_member(view).brain if create else view.require_member().brain
    if create:
        claims.ensure_shared_brain(view.context)
    return view.shared


def add(brain: Brain, remote: Remote, *, also: bool = False) -> str:
    """Returns the remote's name. Adding one that is there already changes nothing."""
    with brain.home.names_lock():
        require_unused(brain, remote)
        name = name_of(brain, remote)
        if not name and (present := of(brain)) and (brain.is_teams or not also):
            raise has_remote(brain, present.values(), may_have_both=not brain.is_teams)
        return name or attach(brain, remote)


def has_remote(brain: Brain, present: Iterable[Remote], *, may_have_both: bool) -> Refused:
    shared = " --shared" if brain.is_shared else ""
    both = f"To have both, run `gitbrain remote add URL{shared} --also`." if may_have_both else "A team's has just one."
    return Refused(
        "has-remote",
        f"This brain already syncs with {', '.join(map(str, present))}. "
        "With a second remote, all that one holds would reach the other.",
        f"To replace it, first run `gitbrain remote remove{shared}`. {both}",
    )


def require_unused(brain: Brain, remote: Remote) -> None:
    """Two brains may be on two branches of one repository."""
    for other in (other for other in all_brains(brain.context) if other != brain):
        for known in of(other).values():
            is_apart = known.branch and remote.branch and known.branch != remote.branch
            if _is_same_url(brain, known, remote) and not is_apart:
                hint = "Give each brain a repository or --branch of its own, or one's records would reach the other's."
                raise Refused("remote-in-use", "Another brain here already syncs with that repository.", hint)


def attach(brain: Brain, remote: Remote) -> str:
    taken = of(brain)
    name = next(name for name in chain(["origin"], map("origin{}".format, count(2))) if name not in taken)
    section, theirs = ("remote", name), f"refs/heads/{remote.branch or brain.branch}"
    # Trust was given to those who wrote to another remote.
    brain.clear_mark(TRUSTED)
    if remote.branch or brain.is_teams:
        brain.set_mark(FIRST_PUSH)
    with editing_config(brain.git_dir) as config:
        config.set(section, "url", os.fsencode(remote.url))
        config.set(section, "fetch", f"+refs/heads/*:refs/remotes/{name}/*")
        # All that follows is so that plain git pull and git push go to the same place, and to no other.
        if remote.branch:
            config.set(section, _BRANCH_KEY, remote.branch)
            config.set(section, "fetch", f"+{theirs}:refs/remotes/{name}/{MAIN}")
            config.set(section, "push", f"refs/heads/{MAIN}:{theirs}")
            config.set(section, "tagOpt", "--no-tags")
        if not taken:
            config.set(("branch", brain.branch), "remote", name)
            config.set(("branch", brain.branch), "merge", theirs)
    return name


def remove(brain: Brain, which: str | None, directory: str) -> dict[str, Remote]:
    present = of(brain) if brain.exists else {}
    found = {
        name: known
        for name, known in present.items()
        if which in (None, name) or normalise_remote(str(which), directory) == normalise_remote(known.url, brain.path)
    }
    if not found:
        raise GitbrainError("not-found", "This brain has no such remote.", "See `gitbrain remote list`.")
    if len(found) > 1:
        raise BadInput("usage", "This brain has several remotes.", f"Name one: {', '.join(found)}.")
    with brain.sync_lock():
        output(brain.git_dir, "remote", "remove", "--", *found)
        for mark in (SYNC_FAILED, FIRST_PUSH, TEAM_FILE, f"pushed-{next(iter(found))}"):
            brain.clear_mark(mark)
    return found


def from_template(brain: Brain) -> str | None:
    """The URL that the remote-template setting gives an own brain with no remote."""
    template = brain.home.setting("remote-template")
    projects = brain.read_index().projects if template and not brain.is_shared and not brain.has_remote else []
    return os.path.expanduser(template.replace("{project}", projects[0].name)) if projects else None


def name_of(brain: Brain, remote: Remote) -> str | None:
    known = of(brain).items()
    return next((name for name, one in known if one.branch == remote.branch and _is_same_url(brain, one, remote)), None)


def _is_same_url(brain: Brain, one: Remote, other: Remote) -> bool:
    return normalise_remote(one.url, brain.path) == normalise_remote(other.url, brain.path)
