"""Read what other tools remember, as memories to import. Returns data; never prints."""
