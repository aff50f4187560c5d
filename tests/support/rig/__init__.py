"""Runs the real Claude Code client offline, against a scripted model."""

from tests.support.rig.api import ApiError, text, tool
from tests.support.rig.driver import DIALOG, Client, mcp_config, why_unavailable

__all__ = ["DIALOG", "ApiError", "Client", "mcp_config", "text", "tool", "why_unavailable"]
