from contextlib import suppress

from hypothesis import given
from support.fuzz import HEADERS

from gitbrain.base.errors import Unreadable
from gitbrain.home import config, index


@given(HEADERS)
def test_settings_and_the_index(text):
    for parse, start in ((config.parse, "ignored: "), (config.parse, ""), (index.parse, "format: 1\nprojects: ")):
        with suppress(Unreadable):
            assert isinstance(parse((start + text).encode(errors="replace")), dict)
