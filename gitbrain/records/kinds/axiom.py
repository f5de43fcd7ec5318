"""An axiom: a rule that binds every project."""

from gitbrain.records.fields import ORIGIN, with_common
from gitbrain.records.kind import GLOBAL, Kind

AXIOM = Kind(
    "axiom",
    "axioms",
    lives_in=(GLOBAL,),
    fields=with_common(last=ORIGIN),
    incidental=("origin_name",),
    command="axiom",
    listed_by="axiom list",
)
