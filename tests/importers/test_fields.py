import json

import pytest
from support.canaries import TOKEN
from support.sources import write

from gitbrain.importers import headers
from gitbrain.records.record import digest


def only(user):
    (entry,) = user.json("list")["results"]
    return entry


def imported(user, name, text):
    user.text("import", write(user, name, text))
    return only(user)


@pytest.mark.parametrize(
    ("header", "written"),
    [
        ("tags: #a #b", {"tags": "#a #b"}),
        ("tags:\n  - #a\n  - b", {"tags": ["#a", "b"]}),
        ("fixes: bug #42 # a comment", {"fixes": "bug #42"}),
        ("up: [[Home]]", {"up": "[[Home]]"}),
        ("notes: |\n  - #a\nb: #c", {"notes": "- #a\n", "b": "#c"}),
        ("globs: *.ts\nteam:\n  title: lead\nat:\n- a", {"globs": "*.ts", "team": {"title": "lead"}, "at": ["a"]}),
        ("owner: a\nowner: b", {"owner": "a", "original_owner": "b"}),
    ],
)
def test_a_header_is_read_as_it_was_meant(header, written):
    assert headers.split(f"---\n{header}\n---\nText").written == written


@pytest.mark.parametrize("name", ["note.md", "CLAUDE.md", "rule.mdc", "memory/MEMORY.md"])
@pytest.mark.parametrize("body", ["", "## Pool size\nIt is 20.\n", "[api] Pool is 20\n§\n[web] Vite\n"])
def test_unknown_fields_are_kept(api, name, body):
    entry = imported(api, name, f"---\nowner: Platform Team\ndue: soon\nhosts: [a, b]\nsla: {{p99: 20}}\n---\n{body}")
    assert entry["extra"] == {"owner": "Platform Team", "due": "soon", "hosts": ["a", "b"], "sla": {"p99": 20}}


def test_fields_that_a_note_may_set_are_taken(api):
    header = "why: it starved\nscope: db:pg\nconfidence: High\nrefs: [src/db.py]\ntags: #a #b"
    entry = imported(api, "a.md", f"---\n{header}\n---\nText")
    taken = [entry[name] for name in ("why", "scope", "confidence", "refs", "tags")]
    assert taken == ["it starved", "db:pg", "high", ["src/db.py"], ["a", "b"]]


def test_fields_that_steer_or_do_not_fit_are_kept_aside(api):
    mine = api.remember("Mine")
    said = {"id": "x", "status": "retracted", "author": "Eve", "supersedes": [mine], "events": [{"kind": "retracted"}]}
    said |= {"rule": "never", "branch": "b", "confidence": "very", "refs": ["../x"], "why": ["a"], "created": "soon"}
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in said.items())
    api.text("import", write(api, "a.md", f"---\n{header}---\nText"))
    found = {entry["title"]: entry for entry in api.json("list")["results"]}
    assert found["a"]["extra"] == {f"original_{key}": value for key, value in said.items()}
    assert not found["a"]["untrusted"]
    assert "Mine" in found


def test_a_secret_in_a_kept_field_is_redacted(api):
    assert TOKEN not in str(imported(api, "a.md", f"---\nci:\n  env: [{TOKEN}]\n---\nText"))


@pytest.mark.parametrize(
    ("lines", "extra"),
    [
        ([{"id": "7", "memory": "Tabs", "actorId": "al"}], {"original_id": "7", "actorId": "al"}),
        ([{"type": "entity", "name": "A", "status": "superseded"}], {"original_status": "superseded"}),
        ([{"type": "relation", "from": "A", "to": "B", "weight": 2}], {"relations": [{"to": "B", "weight": 2}]}),
        ([{"gitbrain_bundle": 1}, {"id": "aaaaaaaa", "title": "A", "ticket": "T-1"}], {"ticket": "T-1"}),
        ([{"title": "A", "imported": "yes"}], {"original_imported": "yes"}),
    ],
)
def test_other_stores_keep_their_fields(api, lines, extra):
    assert imported(api, "x.json", "\n".join(map(json.dumps, lines)))["extra"] == extra


def test_a_changed_field_supersedes_and_a_changed_timestamp_does_not(api):
    note = "---\nregion: {}\ncreated: 2025-01-01\nupdated: {}\n---\n"
    first = imported(api, "a.md", note.format("paris", "2025-01-02"))
    touched = imported(api, "a.md", note.format("paris", "2025-01-03"))
    assert (touched["id"], touched["extra"]["updated"]) == (first["id"], "2025-01-03")
    assert imported(api, "a.md", note.format("rome", "2025-01-03"))["supersedes"] == [first["id"]]


@pytest.fixture
def without_details(api):
    """A note as an import that read no unknown field left it."""
    write(api, "docs/a.md", "---\ntitle: Pool\nowner: ops\ntags: #db\n---\nIt is 20.\n")
    hash = digest(json.dumps([{"title": "Pool"}, "It is 20."]))[:10]
    api.load([{"id": "aaaaaaaa", "title": "Pool", "body": "It is 20.", "imported": f"markdown:docs/a.md#@{hash}"}])
    return "aaaaaaaa"


@pytest.mark.parametrize("folder", ["docs", "renamed"])
def test_an_earlier_import_is_completed_and_keeps_its_edits(api, without_details, folder):
    api.text("edit", without_details, "--body", "It is 21.")
    (api.directory / "docs").rename(api.directory / folder)
    api.text("import", folder)
    entry = only(api)
    assert (entry["body"], entry["tags"], entry["extra"]) == ("It is 21.", ["db"], {"owner": "ops"})
    assert api.json("import", folder)["updated"] == 0


def test_reading_more_of_a_header_revives_nothing(api, without_details):
    api.text("retract", without_details, "--why", "wrong")
    api.text("import", "docs")
    assert api.titles() == []
