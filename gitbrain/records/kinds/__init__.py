"""One module for each kind of record: its fields, events, states, merge rules and entry."""
