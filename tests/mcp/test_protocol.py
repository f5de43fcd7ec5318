"""The wire itself. The other tests here speak through the official SDK's client."""

import json

import pytest


def replies_to(user, *messages):
    lines = (message if isinstance(message, str) else json.dumps(message) for message in messages)
    done = user.process("mcp", given="\n".join(lines).encode() + b"\n")
    assert done.status == 0, done
    return [json.loads(line) for line in done.out.splitlines()]


def request(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


@pytest.mark.parametrize(("asked", "agreed"), [("2024-11-05",) * 2, ("2025-06-18",) * 2, ("2099-01-01", "2025-11-25")])
def test_a_client_with_a_handshake_is_served_and_named(api, asked, agreed):
    hello = request(
        "initialize", protocolVersion=asked, capabilities={}, clientInfo={"name": "old-cli", "version": "1"}
    )
    call = request("tools/call", "two", name="remember", arguments={"title": "The pool is 20"})
    first, second = replies_to(api, hello, {"jsonrpc": "2.0", "method": "notifications/initialized"}, call)
    assert first["result"]["protocolVersion"] == agreed
    assert (second["id"], second["result"]["isError"]) == ("two", False)
    assert api.json("log")["results"][0]["agent"] == "old"


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("{", -32700),
        ("5", -32600),
        (request("resources/list"), -32601),
        (request("tools/call", name="brief", arguments=[1]), -32602),
        (request("tools/list", _meta={"io.modelcontextprotocol/protocolVersion": "2099-01-01"}), -32022),
    ],
)
def test_a_bad_message_gets_its_error_and_the_next_is_served(api, message, code):
    replies = replies_to(api, message, "", request("ping", 2))
    assert [reply["error"]["code"] for reply in replies if "error" in reply] == [code]
    assert {"jsonrpc": "2.0", "id": 2, "result": {}} in replies


def test_a_batch_gets_one_list(api):
    (replies,) = replies_to(api, [request("ping", 1), {"jsonrpc": "2.0", "method": "x"}, request("ping", 2)])
    assert [reply["id"] for reply in replies] == [1, 2]
