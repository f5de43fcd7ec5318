"""Memories: storing, finding, correcting and moving them. Returns data; never prints."""
