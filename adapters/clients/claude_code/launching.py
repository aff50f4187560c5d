"""How a hook is started: by `hooks/launch`, or where there is no shell by `hooks/launcher.py`."""

import json
import os
import re
import sys
from pathlib import Path

from relay_fsm import hooks
from relay_fsm.adapters import system


def command_for(event: str) -> list[str]:
    if system.HAS_SHELL:
        return ["/bin/sh", str(Path(hooks.__file__).with_name("launch")), event]
    return [_python(), "-I", "-X", "utf8", "-m", "relay_fsm.hooks.launcher", event]


def without_shell(path: Path) -> bytes:
    """One of the plugin's files, for a system that has none."""
    content = path.read_bytes()
    if path.suffix == ".md":
        return re.sub(rb'sh "\S+/hooks/run" "\S+"', b"relay-fsm", content)
    listed = json.loads(content)
    for event, groups in listed["hooks"].items():
        program, *arguments = command_for(event)
        for handler in (handler for group in groups for handler in group["hooks"]):
            handler |= {"command": program, "args": arguments}
    return json.dumps(listed, indent=2).encode()


def _python() -> str:
    """This Python, by a path that Windows can start and no shell can.

    An agent that drops a hook's `args` gives its command to a shell, and a Python with no arguments
    would read the payload as its program. A shell ends the path at the space, as cmd.exe does only
    beside a sign such as `@`. Windows itself skips that folder.
    """
    folder, name = os.path.split(sys.executable)
    return os.path.join(folder, "only @ args", os.pardir, name)
