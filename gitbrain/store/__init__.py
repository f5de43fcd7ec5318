"""Changing a brain: the transaction, its journal, and the guards on what is committed."""
