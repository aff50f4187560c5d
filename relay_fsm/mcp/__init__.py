"""Signal tools for agents, as an MCP server. The desk carries them out."""
