"""`setup`."""
