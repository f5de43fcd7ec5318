"""Which projects others may see listed, and find by their descriptions. No memory is read here."""

from typing import Any

from gitbrain.cache import ranking
from gitbrain.home.index import Project
from gitbrain.projects.view import View

ABOUT = ("does", "stack", "status")


def listed(view: View) -> list[Project]:
    return [project for project in _findable(view) if project.description.get("visibility") != "described"]


def find(view: View, query: str) -> list[Project]:
    projects = _findable(view)
    texts = [" ".join([project.name, *(project.description.get(key, "") for key in ABOUT)]) for project in projects]
    return [projects[place] for place in ranking.search_texts(texts, query.encode(errors="replace").decode())]


def card(view: View, project: Project) -> dict[str, Any]:
    is_current = project.id in view.ids
    about = {key: project.description.get(key) for key in ABOUT}
    visibility = project.description.get("visibility", "listed")
    return {
        "project": project.name,
        **about,
        "visibility": visibility,
        "current": is_current,
        "untrusted": not is_current,
    }


def _findable(view: View) -> list[Project]:
    """A project with its own brain is known only once it has described itself."""
    registry = view.resolution.registry
    shared = {member.project.id for member in registry.neighbours()}
    projects = (p for p in registry.projects() if (p.id in shared or p.description) and not (p.private or p.archived))
    return sorted(projects, key=lambda project: project.name)
