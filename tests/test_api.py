import pytest

import gitbrain


def test_the_library_gives_the_json_fields_as_attributes(api):
    memory = gitbrain.open(api.directory)
    stored = memory.remember("Retries back off", body="Up to a minute.", tags=["http"], confidence=0.5)
    (found,) = memory.recall("retry", n=3, semantic=False)
    assert found.id == stored.id
    assert {name: getattr(found, name) for name in api.json("show", found.id)} == api.json("show", found.id)
    assert found.id in memory.brief()
    assert memory.retract(found.id, "wrong").status == memory.show(found.id).status == "retracted"

    with pytest.raises(gitbrain.GitbrainError, match="not found"):
        memory.show("zzzzzzzz")
