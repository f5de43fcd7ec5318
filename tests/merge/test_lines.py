from hypothesis import given
from hypothesis import strategies as st

from gitbrain.merge.values import merge_lines

lines = st.lists(st.sampled_from("abcdef"), max_size=6).map("\n".join)


@given(lines, lines, lines)
def test_a_line_merge_loses_no_new_line(base, first, second):
    merged = merge_lines(base, first, second)
    assert set(first.split() + second.split()) - set(base.split()) <= set(" ".join(merged).split())
    assert merge_lines(base, first, base) == merge_lines(base, base, first) == (first, first)
