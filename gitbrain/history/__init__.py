"""What git remembers, in terms of records: log, diff, undo, and recall as of a date."""
