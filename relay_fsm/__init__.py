"""Answer an agent's prompts from your phone."""

__version__ = "0.1.0"
