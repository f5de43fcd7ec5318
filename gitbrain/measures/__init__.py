"""Numbers over time. They are never searched or ranked. Returns data; never prints."""
