"""The Claude Code plugin. All knowledge of the client's formats is here."""
