"""The MCP server, on stdio."""

import gc
import os
import time

from gitbrain.base import resources
from gitbrain.home.caller import PIN_VARIABLE, caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.mcp import calls, protocol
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

    def call(self, call: protocol.Call) -> tuple[str, bool]:
        agent = call.client.removesuffix("-mcp-client").removesuffix("-cli")
        # Codex tells a server nothing by its environment, and names the session in each call.
        client = self._as_it_is_now(agent, str(call.meta.get("threadId") or ""))
        answer = calls.call(client, call.tool, call.arguments)
        self._keeper.note_call()
        return answer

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
    instructions = resources.template("agents/instructions.txt").decode().strip()
    declarations = [tool.declaration for tool in TOOLS.values()]
    protocol.Server(instructions, declarations, _Tools(directory, pin, keeper).call).run()
