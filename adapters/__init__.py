"""The outside world: channels, presence and processes."""
