"""How far memories can be trusted: evidence, objections, feedback and review. Returns data; never prints."""
