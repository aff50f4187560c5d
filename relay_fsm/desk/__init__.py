"""The one long-lived process: it sends prompts, routes replies and keeps time."""
