"""Text that is nearly well formed. For a long run: HYPOTHESIS_PROFILE=long."""

from hypothesis import strategies as st


def made_of(*pieces, most=14):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


HEADERS = made_of(
    *(
        "---\n",
        "\n",
        "\r\n",
        ": ",
        "- ",
        "  ",
        "[",
        "]",
        "{",
        "}",
        "#",
        "'",
        '"',
        "&a ",
        "*a",
        "|\n",
        "\ufeff",
        "\t",
        "null",
        "5",
    ),
    *(
        f"\n{key}: "
        for key in "id title tags events refs anchors rule created due repeat supersedes exact sealed".split()
    ),
    *(
        "[{kind: confirmed, evidence: x, turn: ²}]",
        "[{kind: helped, at: x}]",
        "[{kind: objected}]",
        "every day",
        "a.py:0-0",
    ),
)
