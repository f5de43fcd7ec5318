"""Each area's records in SQLite, and every question that is put to them. No SQL lies outside this package."""
