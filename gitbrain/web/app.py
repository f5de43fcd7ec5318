"""The dashboard's routes."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
from gitbrain.cache.warm import Warm
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path
from gitbrain.session import open_session
from gitbrain.web import actions, pages
from gitbrain.web.guard import Guard
from gitbrain.web.markup import render
from gitbrain.web.place import ALL, PAGE_SIZE, Place

_STATIC = {"app.css": "text/css", "app.js": "text/javascript", "icon.svg": "image/svg+xml"}
_MOST_FORM_BYTES = 100_000
_MOST_NOTICES = 50
_HINTS = {"private-project": "If you mean it, do it on the command line, with --yes."}


class Dashboard:
    def __init__(self, directory: str, *, sees_all: bool) -> None:
        self._directory, self._sees_all = directory, sees_all
        self._home, self._caller = home_path(os.environ), caller_in().named("dashboard", "")
        self._warm = Warm()
        self._token = secrets.token_urlsafe(24)
        self.prefix = f"/{self._token}"
        self._notices: dict[str, tuple[str, str]] = {}
        """Each action's result, kept until its page is shown. In the URL, anyone could forge its text."""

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
        notice = self._notices.pop(query.pop("notice", ""), None)

        def respond(place: Place, warnings: list[str]) -> Response:
            known = pages.IN_ALL if place.is_all else pages.IN_PROJECT
            if path.startswith("record/"):
                template, values = "record", pages.record(place, path.removeprefix("record/"))
            elif path in known:
                template, values = known[path][0], known[path][1](place)
            else:
                raise GitbrainError("not-found", "There is no such page.", "Choose one from the list.")
            frame = {"path": path, "tabs": list(known), "notice": notice, "warnings": warnings, "size": PAGE_SIZE}
            after = BackgroundTask(self.warm_up, place.name) if path == "review" else None
            return HTMLResponse(render(template, place=place, prefix=self.prefix, **frame | values), background=after)

        return self._answer(request.path_params["project"], query, respond)

    async def _act(self, request: Request) -> Response:
        body = b""
        async for piece in request.stream():
            if len(body := body + piece) > _MOST_FORM_BYTES:
                return self._failure(BadInput("too-long", "That text is too long.", "Go back, and shorten it."))
        form = dict(parse_qsl(body.decode(errors="replace")))
        text = form.get("text", "")

        def respond(place: Place, _: list[str]) -> Response:
            try:
                notice = (
                    "done",
                    actions.act(
                        place.view,
                        form.get("action", ""),
                        form.get("id", ""),
                        text,
                        form.get("which"),
                        form.get("seen"),
                    ),
                )
            except GitbrainError as error:
                typed = f" You wrote: {text}" if text else ""
                notice = "failed", f"{error.message} {_HINTS.get(error.code, error.hint)}{typed}"
            key = secrets.token_hex(4)
            self._notices = dict([*self._notices.items(), (key, notice)][-_MOST_NOTICES:])
            page, _mark, query = form.get("back", "").partition("?")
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
        return HTMLResponse(render("failure", prefix=self.prefix, error=error), status)


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    return (
        Response(resources.template(f"web/static/{name}"), media_type=_STATIC[name])
        if name in _STATIC
        else Response(status_code=404)
    )
