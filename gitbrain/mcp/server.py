"""The MCP server, on stdio."""

import gc
import os
import time
from contextlib import suppress
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from gitbrain import __version__
from gitbrain.base import resources
from gitbrain.base.errors import GitbrainError
from gitbrain.cache import model
from gitbrain.cache.warm import TRUSTED_SECONDS, Warm
from gitbrain.home.caller import PIN_VARIABLE, caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.mcp import calls
from gitbrain.mcp.tools import TOOLS
from gitbrain.projects import agents
from gitbrain.records.record import new_id
from gitbrain.session import open_session

_WARM_SECONDS = 120
_MOST_SCAN_SECONDS = 0.15


class _Tools:
    def __init__(self, directory: str | None, pin: str | None) -> None:
        self._warm = Warm()
        self._client = calls.Client(
            home_path(os.environ), directory, pin or os.environ.get(PIN_VARIABLE), caller_in(), warm=self._warm
        )
        self._home = Home(self._client.home)
        self._host, self._started = agents.host_process(os.getppid()), time.time()
        agents.ask_host(self._home, self._host)
        self._session = f"mcp-{new_id()}"
        self._called = anyio.Event()

    async def list(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool.declaration) for tool in TOOLS.values()])

    async def call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        about = context.session.client_params
        name = about.client_info.name.removesuffix("-mcp-client").removesuffix("-cli") if about else ""
        # Codex tells a server nothing by its environment, and names the session in each call.
        client = self._as_it_is_now(name, str(dict(params.meta or {}).get("threadId") or ""))
        text, failed = await anyio.to_thread.run_sync(calls.call, client, params.name, params.arguments or {})
        self._called.set()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def keep_warm(self) -> None:
        """For a while after each call, look for hand edits between calls, so that the next need not."""
        await anyio.to_thread.run_sync(model.preload, Home(self._client.home), abandon_on_cancel=True)
        until = 0.0
        while True:
            if not self._called.is_set() and time.monotonic() > until:
                self._warm.cool()
            if self._called.is_set() or time.monotonic() > until:
                await self._called.wait()
                self._called, until = anyio.Event(), time.monotonic() + _WARM_SECONDS
            began = time.monotonic()
            await anyio.to_thread.run_sync(self._scan, abandon_on_cancel=True)
            took = time.monotonic() - began
            if took > _MOST_SCAN_SECONDS:
                until = 0
            await anyio.sleep(max(TRUSTED_SECONDS - 3 * took, TRUSTED_SECONDS / 2))

    def _as_it_is_now(self, agent: str, thread: str) -> calls.Client:
        """The client, with the session and directory that the hooks last recorded: the host does not tell a server."""
        caller = self._client.caller
        caller = caller.named(caller.agent or agent, caller.session or thread or self._session)
        if thread or os.environ.get("GITBRAIN_SESSION"):
            return self._client._replace(caller=caller)
        caller = agents.as_host_last_said(self._home, self._host, caller, self._started - 60)
        known = agents.whereabouts(self._home, caller.session)
        return self._client._replace(caller=caller, now=known.now if known else None)

    def _scan(self) -> None:
        client, warm = self._client, self._warm.rescanning()
        with (
            suppress(GitbrainError),
            open_session(client.home, client.directory, client.caller, pin=client.pin, warm=warm) as view,
        ):
            view.ask(lambda caches: None, view.in_sight)


def serve(directory: str | None, pin: str | None) -> None:
    """Returns when the client closes its end."""
    gc.freeze()
    gc.enable()
    anyio.run(_serve, directory, pin)


async def _serve(directory: str | None, pin: str | None) -> None:
    tools = _Tools(directory, pin)
    instructions = resources.template("agents/instructions.txt").decode().strip()
    server = Server(
        "gitbrain", version=__version__, instructions=instructions, on_list_tools=tools.list, on_call_tool=tools.call
    )
    async with stdio_server() as (reading, writing), anyio.create_task_group() as group:
        group.start_soon(tools.keep_warm)
        await server.run(reading, writing, server.create_initialization_options())
        group.cancel_scope.cancel()
