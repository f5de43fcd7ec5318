"""Run every check on the brains that a directory uses."""

from typing import NamedTuple

from gitbrain.doctor import records, repository
from gitbrain.doctor.findings import Finding
from gitbrain.errors import GitbrainError
from gitbrain.projects.resolve import Registry, survey
from gitbrain.projects.view import View
from gitbrain.store.brain import Area, Brain, IndexUnreadable


class Report(NamedTuple):
    brains: list[str]
    records: int
    findings: list[Finding]

    @property
    def healthy(self) -> bool:
        return all(finding.level != "problem" for finding in self.findings)


def examine(view: View, fix: bool) -> Report:
    home = view.home
    survey(home, view.directory)
    # Every index, since any unreadable one stops projects from being resolved.
    findings = [finding for brain in home.brains() for finding in repository.check_index(brain, fix)]
    visible: list[Area] = []
    try:
        Registry(home)
        visible = view.areas
    except IndexUnreadable:
        return Report([], 0, findings)
    except GitbrainError as error:
        findings.append(Finding("index", error.message, error.hint))
    brains = list(dict.fromkeys([*(area.brain for area in visible), *filter(_exists, [home.shared])]))
    count = 0
    for brain in brains:
        findings += repository.check_git(brain, fix)
        usable = not any(finding.check == "git" and finding.level == "problem" for finding in findings)
        private = {project.id for project in brain.read_index().projects if project.private}
        for area in brain.areas():
            if area in visible or area.key not in private:
                checked, found = records.check_area(area, is_visible=area in visible, fix=fix and usable)
                count += checked
                findings += found
        findings += records.check_strays(brain, visible)
        if usable:
            findings += repository.check_work_tree(brain, fix)
    return Report([brain.path for brain in brains], count, findings)


def _exists(brain: Brain) -> bool:
    return brain.exists
