"""Python for Windows under Wine, as `make test-windows` installs it."""

from pathlib import Path

TOOLS = Path(__file__).parents[3] / ".wine-rig"


def inside(*command):
    return ["/bin/sh", str(Path(__file__).with_name("inside")), str(TOOLS), *command]


def python(*arguments, **env):
    variables = [f"{name}={value}" for name, value in env.items()]
    return inside(*variables, "wine", "/rig/python/python.exe", *arguments)
