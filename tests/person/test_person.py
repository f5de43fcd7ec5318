import json

import pytest
from support.repositories import all_bytes

from gitbrain.person.utterances import sort_of


@pytest.mark.parametrize(
    ("sort", "texts"),
    {
        "correction": ["No, use pnpm", "That’s wrong.", "Don't mock it", "Use pnpm, not npm", "why did you delete it?"],
        "preference": ["I prefer tabs", "I'd rather not", "Always run lint", "I don't like long answers"],
        "decision": ["Let's go with Postgres", "We decided on v2", "we'll use redis"],
        "question": ["Why is it slow?", "how does sync work", "Note that it is slow?"],
        "request": ["Can you add a test?", "Add a test", "Don't forget the docs", "Normalise the names"],
    }.items(),
)
def test_sorting(sort, texts):
    assert [sort_of(text) for text in texts] == [sort] * len(texts)


def test_the_users_words_are_kept_exactly_and_never_searched(machine):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    text = "\n  no:  wordcanary\r\n---\n\ttabs  \n\n"
    said = api.json("capture", "-", "--as", "decision", stdin=text.encode())["id"]
    token = "ghp_" + "a1B2" * 9
    api.text("capture", f" use {token} ")
    memory = api.remember("Indent with tabs", "--from", said[:5])
    first, _ = api.json("utterances")["results"]
    assert (first["body"], first["sort"], [m["id"] for m in first["memories"]]) == (text, "decision", [memory])
    assert token.encode() not in all_bytes(api.home)
    assert len(api.json("utterances", "--as", "decision")["results"]) == 1
    for user in (api, web):
        assert "wordcanary" not in user.text("brief") + user.text("export")
        assert user.recall("wordcanary", "--all-projects") == []
    assert "wordcanary" not in web.run("show", said, "--all-projects").out


def test_traits_need_evidence_show_only_when_asked_and_stay_where_they_were_seen(machine):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    hush, solo = machine.project("hush", "--shared", "--private"), machine.project("solo")
    api.error("whoami", "--observe", "editor=vim", status=2)

    for user, value, evidence in ((api, "nano", "a"), (api, "vim", "b"), (web, "vim", "c"), (solo, "emacs", "d")):
        user.text("whoami", "--observe", f"Editor = {value}", "--evidence", evidence)
    hush.text("whoami", "--observe", "client=hushcanary", "--evidence", "e")

    def seen(user):
        return [(trait["value"], trait["evidence"]) for trait in user.json("whoami")["results"]]

    assert seen(web) == [("vim", ["b", "c"])]
    assert seen(solo) == [("emacs", ["d"])]
    assert len(seen(hush)) == 2
    assert "editor = vim | evidence: b; c" in web.text("whoami")
    assert "vim" not in web.text("brief") + web.text("recall", "vim editor") + web.text("global")

    web.text("whoami", "--forget", "editor")
    assert seen(api) == []
    assert json.dumps(seen(solo)).count("emacs") == 1
    web.error("whoami", "--forget", "client", status=1)
