from support.canaries import TOKEN
from support.repositories import all_bytes


def test_scratch_belongs_to_one_session_and_outlives_a_compaction(api, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    api.text("scratch", "set", "plan", "old")
    assert api.json("scratch", "set", "plan", f"1. migrate\n## 2. {TOKEN}")["redacted"] == ["github-token"]
    assert api.text("scratch", "get", "plan") == "1. migrate\n## 2. [REDACTED:github-token]\n"
    assert "- plan = 1. migrate ## 2." in api.hook("SessionStart", source="compact")
    assert "migrate" not in api.hook("SessionStart", session="s2")
    assert b"migrate" not in all_bytes(api.brain)
    api.error("scratch", "set", "big", "x" * 20_001, status=3)

    api.text("scratch", "set", "plan", "")
    api.error("scratch", "get", "plan", status=1)
    api.text("scratch", "set", "kept", "x")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s2")
    assert api.json("scratch", "list")["results"] == []
