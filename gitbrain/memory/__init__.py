"""Memories: storing, finding, correcting and publishing them. Returns data; never prints."""
