"""The daemon's methods. Each module lists its own in METHODS."""
