"""Directories and checkouts: what they are, and what gitbrain has seen of them."""
