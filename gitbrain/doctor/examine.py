"""Run every check on the brains that a directory uses."""

from typing import NamedTuple

from gitbrain.base.errors import GitbrainError
from gitbrain.doctor import records, repository, sharing
from gitbrain.doctor.findings import Finding
from gitbrain.home.brain import Area, Brain, IndexUnreadable, all_brains
from gitbrain.moves import recovery
from gitbrain.projects.places.site import survey
from gitbrain.projects.registry import Registry
from gitbrain.projects.view import View
from gitbrain.records.kind import GLOBAL


class Report(NamedTuple):
    brains: list[str]
    records: int
    findings: list[Finding]

    @property
    def healthy(self) -> bool:
        return all(finding.level != "problem" for finding in self.findings)


def examine(view: View, fix: bool) -> Report:
    context = view.context
    survey(context, view.directory)
    # Every index, since any unreadable one stops projects from being resolved.
    findings = [finding for brain in all_brains(context) for finding in repository.check_index(brain, fix)]
    visible: list[Area] = []
    try:
        Registry(context)
        recovery.catch_up(view.look_again())  # A repaired index may now lead to a brain.
        visible = view.in_sight
    except IndexUnreadable:
        return Report([], 0, findings)
    except GitbrainError as error:
        findings.append(Finding("index", error.message, error.hint))
    brains = list(dict.fromkeys([*(area.brain for area in visible), *filter(_exists, [view.shared])]))
    count = 0
    for brain in brains:
        in_git = list(repository.check_git(brain, fix))
        findings += in_git
        usable = not any(finding.check == "git" and finding.level == "problem" for finding in in_git)
        if usable:
            findings += repository.check_missing(brain, fix)
            findings += sharing.check_markers(brain, fix)
        private = {id for project in brain.read_index().projects if project.private for id in project.ids}
        for area in brain.areas():
            # Other projects' inboxes are skipped, since a count of their notes could reveal a private sender.
            if area in visible or (area.is_project and area.key not in private) or area.key == GLOBAL:
                checked, found = records.check_area(area, is_visible=area in visible, fix=fix and usable)
                count += checked
                findings += found
        findings += records.check_strays(brain, visible)
        if usable:
            findings += repository.check_work_tree(
                brain, fix, [area for area in brain.areas() if fix or area in visible]
            )
    if visible and view.member and all(finding.check != "git" or finding.level != "problem" for finding in findings):
        findings += sharing.check_lessons(view, fix)
        findings += sharing.check_card(view, fix)
    return Report([brain.path for brain in brains], count, findings)


def examine_project(view: View) -> list[Finding]:
    """The same checks, on this project's folder alone."""
    area = view.require_member().area
    findings = list(repository.check_git(area.brain, False, area.folder))
    findings += records.check_area(area, is_visible=True, fix=False)[1]
    return findings + list(repository.check_work_tree(area.brain, False, [area]))


def _exists(brain: Brain) -> bool:
    return brain.exists
