"""The dashboard's routes."""

import os
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from gitbrain.base import resources
from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.base.text import digest
from gitbrain.cache.warm import Warm
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path
from gitbrain.session import open_session
from gitbrain.web import actions, pages
from gitbrain.web.guard import Guard
from gitbrain.web.markup import render
from gitbrain.web.place import ALL, Place

_STATIC = {"app.css": "text/css", "app.js": "text/javascript", "icon.svg": "image/svg+xml"}
_MOST_FORM_BYTES = 3_100_000
"""Room for the largest record, of which each byte may be sent as three."""
_MOST_NOTICES = 200
_HINTS = {
    "private-project": "That can be done only on the command line.",
    "not-found": "Load the list again.",
    "empty": "Write something first.",
}


class _Notice(NamedTuple):
    sort: str
    text: str
    record: str | None = None
    """The one to show it with, instead of the page that the form was on."""


class Dashboard:
    def __init__(self, directory: str, *, sees_all: bool) -> None:
        self._directory, self._sees_all = directory, sees_all
        self._home, self._caller = home_path(os.environ), caller_in().named("dashboard", "")
        self._warm, self._acting = Warm(), threading.Lock()
        self._token = secrets.token_urlsafe(24)
        self.prefix = f"/{self._token}"
        self._notices: dict[str, _Notice] = {}
        """The latest actions' results. In the URL, anyone could forge its text."""

    def app(self, port: int) -> ASGIApp:
        routes = [
            Route("/", self._start),
            Route("/_static/{name}", _static),
            Route("/{project}/do", self._act, methods=["POST"]),
            Route("/{project}/{page:path}", self._page),
        ]
        return Guard(Starlette(routes=[Mount(self.prefix, routes=routes)]), self._token, port)

    def warm_up(self, project: str | None = None) -> None:
        """Do now what the next visit to a slow page would wait for."""
        with suppress(GitbrainError), self._place(project, {}, []) as place:
            pages.prepare(place)

    def _start(self, request: Request) -> Response:
        return self._answer(None, {}, lambda place, _: RedirectResponse(place.url(), 303))

    def _page(self, request: Request) -> Response:
        path, query = request.path_params["page"], dict(request.query_params)
        notice = self._notices.get(query.pop("notice", ""))

        def respond(place: Place, warnings: list[str]) -> Response:
            template, values = pages.at(place, path)
            # The list may have grown shorter since the link to this page was made.
            if place.page > (last := values.get("last_page", place.page)):
                return RedirectResponse(place.url(path, **dict(request.query_params) | {"page": last}), 303)
            after = BackgroundTask(self.warm_up, place.name) if path == "review" else None
            return HTMLResponse(self._html(place, path, template, values, notice, warnings), background=after)

        return self._answer(request.path_params["project"], query, respond)

    def _html(
        self, place: Place, path: str, template: str, values: pages.Values, notice: _Notice | None, warnings: list[str]
    ) -> str:
        frame = {"path": path, "tabs": pages.tabs(place), "notice": notice, "warnings": warnings}
        return render(template, place=place, prefix=self.prefix, showing=secrets.token_hex(8), **frame | values)

    async def _act(self, request: Request) -> Response:
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > _MOST_FORM_BYTES:
                return self._failure(BadInput("too-long", "That text is too long.", "Go back, and shorten it."))
        form, key = actions.Form(body.decode(errors="replace")), digest(body.decode("latin-1"))

        def respond(place: Place, warnings: list[str]) -> Response:
            with self._acting:
                # The same form from the same showing of a page, as after a double click, gets its first outcome.
                notice = self._notices.get(key) if form["showing"] else None
                if notice is None or notice.sort == "failed":
                    notice = _carried_out(place, form)
                self._notices = dict([*self._notices.items(), (key, notice)][-_MOST_NOTICES:])
            if notice.sort == "failed" and form["action"] in actions.WRITING:
                values = pages.write(place, form["action"], form["id"], form["from"]) | {"typed": form.typed}
                return HTMLResponse(self._html(place, "write", "write", values, notice, warnings))
            page, _mark, query = (f"record/{notice.record}" if notice.record else form["back"]).partition("?")
            return RedirectResponse(place.url(page, **dict(parse_qsl(query)) | {"notice": key}), 303)

        return await run_in_threadpool(self._answer, request.path_params["project"], {}, respond)

    def _answer(
        self, project: str | None, query: dict[str, str], respond: Callable[[Place, list[str]], Response]
    ) -> Response:
        warnings: list[str] = []
        try:
            with self._place(project, query, warnings) as place:
                return respond(place, warnings)
        except GitbrainError as error:
            return self._failure(error)

    @contextmanager
    def _place(self, project: str | None, query: dict[str, str], warnings: list[str]) -> Iterator[Place]:
        with open_session(self._home, self._directory, self._caller, warn=warnings.append, warm=self._warm) as start:
            name = project or start.name or ALL
            yield Place(start, name, sees_all=self._sees_all, prefix=self.prefix, query=query)

    def _failure(self, error: GitbrainError) -> Response:
        status = 404 if error.code == "not-found" else {2: 400, 3: 403}.get(error.exit_status, 500)
        return HTMLResponse(render("failure", prefix=self.prefix, error=error, hint=_hint(error)), status)


def _carried_out(place: Place, form: actions.Form) -> _Notice:
    try:
        return _Notice("done", *actions.act(place.view, form))
    except GitbrainError as error:
        typed = f" You wrote: {form['text']}" if form["text"] else ""
        return _Notice("failed", f"{error.message} {_hint(error)}{typed}")


def _hint(error: GitbrainError) -> str:
    """Without the options of the command line, which a page does not have."""
    return _HINTS.get(error.code, "" if "--" in error.hint else error.hint)


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    return (
        Response(resources.template(f"web/static/{name}"), media_type=_STATIC[name])
        if name in _STATIC
        else Response(status_code=404)
    )
