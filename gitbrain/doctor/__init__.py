"""Check a brain, and repair what can be repaired without discarding anything."""
