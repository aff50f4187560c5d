"""launchctl, systemctl or loginctl, as its first argument says. Its one service really runs."""

import os
import plistlib
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(os.environ["HOME"], "manager")
PID, ENABLED = STATE / "pid", STATE / "enabled"


def is_running():
    if not PID.exists():
        return False
    ps = subprocess.run(["ps", "-o", "stat=", "-p", PID.read_text()], capture_output=True)
    return ps.stdout.strip()[:1] not in (b"", b"Z")


def start(command):
    env = {"HOME": os.environ["HOME"], "PATH": os.defpath}
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    PID.write_text(str(subprocess.Popen(command, env=env, **silent).pid))


def stop(waits):
    if is_running():
        os.kill(int(PID.read_text()), signal.SIGTERM)
    while waits and is_running():
        time.sleep(0.02)


def command_in(unit):
    [line] = [line for line in unit.read_text().splitlines() if line.startswith("ExecStart=")]
    return shlex.split(line.removeprefix("ExecStart=").replace("%%", "%").replace("$$", "$"))


if (STATE / "absent").exists():
    sys.exit("Failed to connect")

match [word for word in sys.argv[1:] if word != "--user"]:
    case ["launchctl", "print", target]:
        sys.exit(0 if target == f"gui/{os.getuid()}" or is_running() else 113)
    case ["launchctl", "bootout", _]:
        stop(waits=False)
    case ["launchctl", "bootstrap", _, file]:
        if is_running() or not ENABLED.exists():
            sys.exit("Bootstrap failed: 5: Input/output error")
        start(plistlib.loads(Path(file).read_bytes())["ProgramArguments"])
    case ["launchctl" | "systemctl", "enable", what]:
        ENABLED.write_text(what)
    case ["systemctl", "restart", _]:
        stop(waits=True)
        start(command_in(Path(ENABLED.read_text())))
    case ["systemctl", "stop", _]:
        stop(waits=True)
    case ["systemctl", "disable", _]:
        ENABLED.unlink(missing_ok=True)
    case ["systemctl", "is-enabled", _]:
        print("enabled" if ENABLED.exists() else "disabled")
    case ["systemctl", "show" | "daemon-reload", *_]:
        pass
    case ["loginctl", "show-user", *_]:
        print("Linger=yes" if (STATE / "lingers").exists() else "Linger=no")
    case unknown:
        sys.exit(f"unknown: {unknown}")
