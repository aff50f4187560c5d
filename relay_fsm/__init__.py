"""Answer an agent's prompts from your phone. docs/library.md describes what this exports."""

# ruff: noqa: F405

from typing import TYPE_CHECKING

__version__ = "0.5.0"

__all__ = [
    "Chat",
    "ConfigError",
    "Entry",
    "Form",
    "HomeError",
    "JournalError",
    "NotifyError",
    "Permission",
    "Plan",
    "Prompt",
    "Question",
    "Reply",
    "Result",
    "State",
    "ask",
    "ask_async",
    "events",
    "follow_journal",
    "machine",
    "notify",
    "notify_async",
    "read_journal",
    "replay",
    "routing",
]

if TYPE_CHECKING:
    from relay_fsm.library.public import *  # noqa: F403
else:
    # Every hook imports this package, so the library loads only when one of its names is used.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        # `public` has them all, but loads much that asking and notifying do without.
        homes = ("requests", "asking", "notifying", "public")
        modules = (import_module(f"{__name__}.library.{home}") for home in homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__():
        return [*globals(), *__all__]
