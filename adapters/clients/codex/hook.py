"""Codex runs this with each prompt. It starts an attendant unless one runs, and decides nothing."""

import json
import os
import sys
from pathlib import Path
from zlib import crc32

from relay_fsm import config
from relay_fsm.adapters import system
from relay_fsm.desk.process import DeskProcess
from relay_fsm.home import Home, HomeError
from .folder import CodexFolder


def main(home: Home) -> str:
    """Return a warning for the user, if there is one."""
    codex = CodexFolder()
    # A server that is still running remembers a hook that has been removed.
    if not (home.config.exists() and codex.socket.exists() and codex.has_our_hook()):
        return ""
    try:
        home.secure()
        config.load(home, os.environ, for_session=True)
        _ensure_attendant(home, codex)
    except (config.ConfigError, HomeError, OSError) as error:
        return f"relay-fsm is off: {error}"
    desk = DeskProcess(home)
    trouble = desk.is_running() and desk.trouble()
    return f"relay-fsm cannot reach your phone. {trouble}" if trouble else ""


def lock_of(home: Home, codex: CodexFolder) -> Path:
    return home.run / f"codex.{crc32(bytes(codex.root.resolve())):08x}.lock"


def _ensure_attendant(home: Home, codex: CodexFolder) -> None:
    if (lock := system.lock(lock_of(home, codex))) is not None:
        places = {"SIGNAL_CC_HOME": str(home.root), "CODEX_HOME": str(codex.root)}
        attendant = [sys.executable, "-I", "-m", str(__package__)]
        system.start_detached(attendant, {**os.environ, **places}, lock)


if __name__ == "__main__":
    # Whatever else it printed would go to the model.
    if warning := main(Home(Path(sys.argv[1]))):
        print(json.dumps({"systemMessage": warning}))
    sys.stdin.buffer.read()  # or Codex could not finish writing a long prompt
