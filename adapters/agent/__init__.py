"""The programs that answer for the chat bridge."""
