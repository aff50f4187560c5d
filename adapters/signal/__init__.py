"""Signal, through signal-cli."""
