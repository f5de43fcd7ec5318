"""Recall by meaning. Vectors are a cache, and nothing is downloaded unasked. Needs the semantic extra."""
