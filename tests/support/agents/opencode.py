"""The real OpenCode."""

import json

import psutil

from tests.support.agents.agent import Agent
from tests.support.agents.model import tool

DIALOG = "Permission required"


def command(text, **arguments):
    """A call that needs approval."""
    return tool("bash", command=text, **arguments)


class OpenCode(Agent):
    program = "opencode"
    ready = "Ask anything"

    def __init__(self, env=None):
        super().__init__(env)
        self.env |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "npm_config_offline": "true",  # or it waits 70 s for an install to fail
        }
        self.config = self.home / ".config/opencode"
        self.config.mkdir(parents=True)
        self.permit(bash="ask", edit="ask")

    def permit(self, **permission):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1"},
            "models": {"scripted": {}},
        }
        settings = {"model": "scripted/scripted", "provider": {"scripted": provider}}
        (self.config / "opencode.json").write_text(
            json.dumps(settings | {"permission": permission})
        )

    @property
    def attendant(self):
        """The relay's process inside it."""
        children = psutil.Process(self.pid).children()
        [ours] = [one for one in children if "relay_fsm" in " ".join(one.cmdline())]
        return ours
