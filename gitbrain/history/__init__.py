"""A project's changes: described for a reader, and undone."""
