"""The MCP server, on stdio."""

import gc
import os
import time
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from gitbrain import __version__
from gitbrain.base import resources
from gitbrain.home.caller import PIN_VARIABLE, caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.mcp import calls
from gitbrain.mcp.keeper import Keeper
from gitbrain.mcp.tools import TOOLS
from gitbrain.projects import agents
from gitbrain.records.record import new_id


class _Tools:
    def __init__(self, directory: str | None, pin: str | None, keeper: Keeper) -> None:
        self._keeper = keeper
        self._client = calls.Client(
            home_path(os.environ), directory, pin or os.environ.get(PIN_VARIABLE), caller_in(), warm=keeper.warm
        )
        self._home = Home(self._client.home)
        self._host, self._started = agents.host_process(os.getppid()), time.time()
        agents.ask_host(self._home, self._host)
        self._session = f"mcp-{new_id()}"
        keeper.start(self._client)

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
        self._keeper.note_call()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    def _as_it_is_now(self, agent: str, thread: str) -> calls.Client:
        """The client, with the session and directory that the hooks last recorded: the host does not tell a server."""
        caller = self._client.caller
        caller = caller.named(caller.agent or agent, caller.session or thread or self._session)
        if thread or os.environ.get("GITBRAIN_SESSION"):
            return self._client._replace(caller=caller)
        caller = agents.as_host_last_said(self._home, self._host, caller, self._started - 60)
        known = agents.whereabouts(self._home, caller.session)
        if known is None:
            return self._client._replace(caller=caller)
        directory = self._client.directory or (known.start if caller.agent == "copilot" else None)
        return self._client._replace(caller=caller, directory=directory, now=known.now)


def serve(directory: str | None, pin: str | None, keeper: Keeper) -> None:
    """Returns when the client closes its end."""
    gc.freeze()
    gc.enable()
    anyio.run(_serve, _Tools(directory, pin, keeper))


async def _serve(tools: _Tools) -> None:
    instructions = resources.template("agents/instructions.txt").decode().strip()
    server = Server(
        "gitbrain", version=__version__, instructions=instructions, on_list_tools=tools.list, on_call_tool=tools.call
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
