"""Runs the real Codex and OpenCode offline, against a scripted model."""
