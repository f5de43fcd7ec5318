"""Every importer gives an answer or its own kind of error, whatever it is fed."""

import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from support.fuzz import HEADERS, made_of

from gitbrain.base.errors import GitbrainError, Unreadable
from gitbrain.importers import bundle, markdown, stores, tagged
from gitbrain.importers.source import Source
from gitbrain.projects import paths

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "a", "entity", "relation", "2027-13-01", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                "results memory id created_at categories type name observations from to title refs rule".split()
            ),
            inner,
            max_size=5,
        )
    ),
    max_leaves=8,
)


@given(
    st.one_of(
        HEADERS, made_of("# ", "## a b", "\n", "```", "§", "[api] ", "- ", "===", "---\n", "date: 2027-02-31", "x")
    )
)
def test_imported_text(text):
    source = Source("a.md", text.encode(errors="replace").decode(), 0)
    for read in (markdown.note, markdown.instructions, markdown.cursor_rule, tagged.entries):
        assert all(item.record.fields["imported"] for item in read(source, print))
    assert "/home/" not in paths.without_outside("/project", f"{text} /home/someone/x").rpartition(" ")[2]


@given(st.lists(JSON, min_size=1, max_size=2))
def test_imported_data(values):
    text = "\n".join(map(json.dumps, values))
    for read, start in ((stores.mem0, ""), (stores.server_memory, ""), (bundle.read, '{"gitbrain_bundle": 1}\n')):
        with suppress(Unreadable, GitbrainError):
            assert all(item.record.title for item in read(Source("a", start + text, 0), print))
