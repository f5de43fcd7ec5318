"""A brain's remotes, which live in its git config."""

import os
import re
from itertools import chain, count

from dulwich.config import ConfigFile

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.git.objects import editing_config
from gitbrain.git.program import output
from gitbrain.home.brain import SYNC_FAILED, Brain, all_brains
from gitbrain.projects import claims
from gitbrain.projects.checkout import normalise_remote
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member


def of(brain: Brain) -> dict[str, str]:
    """Each remote's URL, by name."""
    if not brain.has_remote:
        return {}
    config = ConfigFile.from_path(os.path.join(brain.git_dir, "config"))
    sections = (section for section in config.sections() if section[0] == b"remote" and len(section) == 2)
    return {s[1].decode(): os.fsdecode(url) for s in sections for url in list(config.get_multivar(s, "url"))[:1]}


def shown(url: str) -> str:
    """Without a password or token."""
    return re.sub(r"(?<=://)[^/\s]*:[^/\s]*@|(?<=https://)[^/\s]*@|(?<=http://)[^/\s]*@", "", url)


def checked_url(view: View, url: str) -> str:
    url = url.strip()
    if not url or url.startswith("-") or not url.isprintable():
        raise BadInput("bad-url", "That is not a remote's URL.", "Give one such as git@example.com:me/brain.git.")
    is_path = not re.match(r"[^/\\]{2,}:", url)
    return os.path.realpath(os.path.join(view.directory, os.path.expanduser(url))) if is_path else url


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


def add(brain: Brain, url: str, *, also: bool = False) -> str:
    """Returns the remote's name. Adding one that is there already changes nothing."""
    with brain.home.names_lock():
        require_unused(brain, url)
        name = _name_of(brain, url)
        if not (name or also) and (present := of(brain)):
            shared = " --shared" if brain.is_shared else ""
            raise Refused(
                "has-remote",
                f"This brain already syncs with {', '.join(map(shown, present.values()))}. "
                "With a second remote, all that one holds would reach the other.",
                f"To replace it, first run `gitbrain remote remove{shared}`. "
                f"To have both, run `gitbrain remote add URL{shared} --also`.",
            )
        return name or attach(brain, url)


def require_unused(brain: Brain, url: str) -> None:
    if any(other != brain and _name_of(other, url) for other in all_brains(brain.context)):
        hint = "Give each brain a repository of its own, or one's records would reach the other's readers."
        raise Refused("remote-in-use", "Another brain here already syncs with that repository.", hint)


def attach(brain: Brain, url: str) -> str:
    taken = of(brain)
    name = next(name for name in chain(["origin"], map("origin{}".format, count(2))) if name not in taken)
    with editing_config(brain.git_dir) as config:
        config.set(("remote", name), "url", os.fsencode(url))
        config.set(("remote", name), "fetch", f"+refs/heads/*:refs/remotes/{name}/*")
        if not taken:
            # So that plain git pull and git push know where to go.
            config.set(("branch", brain.branch), "remote", name)
            config.set(("branch", brain.branch), "merge", f"refs/heads/{brain.branch}")
    return name


def remove(brain: Brain, which: str | None, directory: str) -> dict[str, str]:

    present = of(brain) if brain.exists else {}
    found = {
        name: url
        for name, url in present.items()
        if which in (None, name) or normalise_remote(str(which), directory) == normalise_remote(url, brain.path)
    }
    if not found:
        raise GitbrainError("not-found", "This brain has no such remote.", "See `gitbrain remote list`.")
    if len(found) > 1:
        raise BadInput("usage", "This brain has several remotes.", f"Name one: {', '.join(found)}.")
    with brain.sync_lock():
        output(brain.git_dir, "remote", "remove", "--", *found)
        brain.clear_mark(SYNC_FAILED)
    return found


def from_template(brain: Brain) -> str | None:
    """The URL that the remote-template setting gives an own brain with no remote."""
    template = brain.home.setting("remote-template")
    projects = brain.read_index().projects if template and not brain.is_shared and not brain.has_remote else []
    return os.path.expanduser(template.replace("{project}", projects[0].name)) if projects else None


def _name_of(brain: Brain, url: str) -> str | None:
    wanted = normalise_remote(url, brain.path)
    return next((name for name, known in of(brain).items() if normalise_remote(known, brain.path) == wanted), None)
