"""A waiver: one project sets a standard aside."""

from gitbrain.records.fields import read_id, with_common
from gitbrain.records.kind import Kind

WAIVER = Kind(
    "waiver", "waivers", fields=with_common(first={"standard": read_id}), command="standard", listed_by="standard list"
)
