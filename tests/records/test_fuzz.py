"""A record file gives a record or its own kind of error, whatever it holds."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.fuzz import HEADERS

from gitbrain.base.dates import Clock
from gitbrain.base.errors import Unreadable
from gitbrain.records import catalog, libyaml, recordfile, yamltext
from gitbrain.records.entry import Standing
from gitbrain.records.kinds.memory import RUNGS, rung_of


@given(HEADERS, HEADERS, st.sampled_from(list(catalog.BY_FOLDER.values())))
def test_records(header, body, kind):
    content = f"---\ncreated: 2027-01-01{header}\n---\n{body}".encode(errors="replace")
    try:
        record = recordfile.parse(content, kind).record
    except Unreadable:
        return
    if "created" in record.fields:
        assert kind.status(record)
        assert rung_of(record) in RUNGS
        identified = record._replace(fields={"id": "k3f9a2qd"} | record.fields)
        assert kind.entry_for(identified, Standing("api", kind.status(record), Clock())).kind == kind.noun
    with suppress(Unreadable):
        tagged_too = recordfile.parse(recordfile.revise(content, record.updated(scope="x"), kind), kind).record
        assert tagged_too == record.updated(scope="x")


@pytest.mark.parametrize("value", ["some text", "[a, {b: c}]", "{a: b}", "5", "true"])
def test_a_field_of_another_kind_of_record_is_only_an_extra(api, value):
    api.text("share", "--apply")
    project = api.json("init")
    folders = {"projects": "projects/api", "global": "global", "notes": f"notes/{project['id']}"}
    ids = []
    for area, kind in ((area, kind) for area, held in catalog.BY_AREA.items() for kind in held):
        foreign = sorted({name for other in catalog.BY_FOLDER.values() for name in other.fields} - kind.fields.keys())
        ids.append(id := f"{area}-{kind.noun}")
        file = api.brain / folders[area] / kind.folder / "typed.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\nid: {id}\ntitle: pool\n" + "".join(f"{name}: {value}\n" for name in foreign) + "---\n")
    for id in ids:
        assert api.json("show", id)["extra"], id

    reads = "list,recall pool,brief,review,export,diff,task list,goal list,lead list,measure list,utterances,whoami"
    writes = "goal done projects-goal,publish projects-memory --why all,note --ack notes-note,"
    writes += "task done projects-task,lead log projects-lead called,confirm projects-memory --evidence seen"
    for command in f"{reads},note --inbox,axiom list,standard list,secret list,conflicts,{writes},log,undo".split(","):
        api.text(*command.split())


_typed = st.text("ay Nn:#-'\"?[]{},&*!|>%@`~.019eo_=<", max_size=6) | st.sampled_from(["No", "ON", "null", "True"])


@settings(max_examples=1500)
@given(_typed, _typed)
def test_a_header_that_needs_no_quotes_is_written_as_the_library_would(key, value):
    for mapping in ({key: value}, {"title": f"a{value}"}, {f"k{key}": "v"}):
        assert yamltext.dump(mapping) == libyaml.export(mapping, flow=False) + "\n"
