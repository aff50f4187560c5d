"""The coding agents' programs, one folder each."""
