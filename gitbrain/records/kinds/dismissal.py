"""A suggestion of review that was dismissed. Its id is the suggestion's."""

from gitbrain.records.kind import Kind

DISMISSAL = Kind("dismissal", "dismissals", command="review", listed_by="review")
