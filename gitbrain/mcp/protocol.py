"""The part of the Model Context Protocol that a server of tools needs: JSON-RPC, a message a line, on stdio.

The official SDK would be a third of an install, and take a second to load. The tests hold this to the SDK's client.
"""

import json
import os
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain import __version__

Data = dict[str, Any]

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_WITHOUT_HANDSHAKE = ("2026-07-28",)
"""From this revision on, each request names its client and its version in `_meta`."""
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "gitbrain", "version": __version__}
_NOT_JSON, _NO_REQUEST, _NO_METHOD, _BAD_PARAMETERS, _FAULT, _BAD_VERSION = (
    -32700,
    -32600,
    -32601,
    -32602,
    -32603,
    -32022,
)
_CALLS_AT_ONCE = 16


class Call(NamedTuple):
    tool: str
    arguments: Data
    client: str
    meta: Data


class _Rejected(Exception):
    def __init__(self, code: int, message: str, **data: Any) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class Server:
    def __init__(self, instructions: str, tools: list[Data], call: Callable[[Call], tuple[str, bool]]) -> None:
        """`call` gives a tool's text, and whether that tells of a failure."""
        self._about = {"capabilities": {"tools": {"listChanged": False}}, "instructions": instructions}
        self._tools, self._call = tools, call
        self._client = ""
        self._writing = threading.Lock()
        # Whatever else writes to standard output must not reach the client.
        self._output = open(os.dup(sys.stdout.fileno()), "wb")  # noqa: SIM115
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def run(self) -> None:
        """Returns when the client has closed its end, and the calls under way are done."""
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            for line in filter(bytes.strip, sys.stdin.buffer):
                try:
                    message = json.loads(line.decode("utf-8-sig", "replace"))
                except (ValueError, RecursionError):
                    self._send({"jsonrpc": "2.0", "id": None, "error": _Rejected(_NOT_JSON, "Not JSON").error})
                    continue
                if isinstance(message, dict) and message.get("method") == "tools/call":
                    threads.submit(self._answer, message)
                else:
                    self._answer(message)
        with suppress(OSError):
            self._output.close()

    def _answer(self, message: Any) -> None:
        # One revision allows several requests in a list.
        is_batch = isinstance(message, list) and bool(message)
        if replies := list(filter(None, map(self._reply_to, message if is_batch else [message]))):
            self._send(replies if is_batch else replies[0])

    def _reply_to(self, message: Any) -> Data | None:
        """None for a notification, or for a client's reply."""
        if not isinstance(message, dict):
            return {"jsonrpc": "2.0", "id": None, "error": _Rejected(_NO_REQUEST, "Not a request").error}
        if "id" not in message or "method" not in message:
            return None
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        try:
            return reply | {"result": self._result(message["method"], _mapping(message, "params"))}
        except _Rejected as rejection:
            return reply | {"error": rejection.error}
        except Exception as error:  # One call's fault must not leave its client waiting, or end the others.
            traceback.print_exc()
            return reply | {"error": _Rejected(_FAULT, f"gitbrain failed with {type(error).__name__}").error}

    def _result(self, method: str, parameters: Data) -> Data:
        meta = _mapping(parameters, "_meta")
        version = meta.get(f"{_META}protocolVersion")
        if version not in (None, *_WITHOUT_HANDSHAKE):
            raise _Rejected(
                _BAD_VERSION, "Unsupported protocol version", supported=_WITHOUT_HANDSHAKE, requested=version
            )
        complete = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}} if version else {}
        uncached = {"cacheScope": "private", "ttlMs": 0} if version else {}
        match method:
            case "initialize":
                self._client = str(_mapping(parameters, "clientInfo").get("name", ""))
                asked = parameters.get("protocolVersion")
                agreed = asked if asked in _WITH_HANDSHAKE else _WITH_HANDSHAKE[-1]
                return self._about | {"protocolVersion": agreed, "serverInfo": _SERVER}
            case "server/discover":
                return self._about | {"supportedVersions": _WITHOUT_HANDSHAKE} | complete | uncached
            case "ping":
                return complete
            case "tools/list":
                return {"tools": self._tools} | complete | uncached
            case "tools/call":
                client = str(_mapping(meta, f"{_META}clientInfo").get("name", self._client))
                call = Call(str(parameters.get("name")), _mapping(parameters, "arguments"), client, meta)
                text, has_failed = self._call(call)
                return {"content": [{"type": "text", "text": text}], "isError": has_failed} | complete
        raise _Rejected(_NO_METHOD, "Method not found")

    def _send(self, reply: Data | list[Data]) -> None:
        with self._writing, suppress(OSError):  # The client may have gone.
            self._output.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
            self._output.flush()


def _mapping(data: Data, key: str) -> Data:
    if not isinstance(value := data.get(key) or {}, dict):
        raise _Rejected(_BAD_PARAMETERS, f"{key} must be an object")
    return value
