"""`launch` for a system with no shell: `python -m relay_fsm.hooks.launcher EVENT`.

It exits 0 whatever goes wrong, since the client takes 2 to mean "block". It imports nothing of the
relay for an event that the relay has no use for. A test holds it to the same choices as `launch`,
except that the client waits for observers too.
"""

import io
import os
import sys


def launch(event: str) -> int:
    home = os.path.expanduser(os.environ.get("SIGNAL_CC_HOME") or "~/.config/signal-plugin-cc")
    if not (os.path.exists(os.path.join(home, "config.json")) and os.environ.get("CLAUDE_PID")):
        return 0
    run = os.path.join(os.path.abspath(home), "run")
    if event == "CwdChanged":
        _keep_watching(run)
    elif _is_of_use(event, run):
        from relay_fsm.adapters.clients.claude_code.hook import WAKE, main

        return 2 if main(event) == WAKE else 0
    return 0


def _is_of_use(event: str, run: str) -> bool:
    def has(*markers: str) -> bool:
        return any(_has(run, marker) for marker in markers)

    match event:
        case "PreToolUse":
            return has("stop")
        case "PostToolUse" | "PostToolUseFailure" | "ElicitationResult" | "Interrupt":
            return has("session")
        case "SessionEnd":
            return has("session", "tell") or _is_headless()
        case "PostToolBatch":
            return has("stop", "warn", "session")
        case "UserPromptSubmit":
            return (
                has("stop", "warn", "session")
                or os.path.exists(os.path.join(run, "away"))
                or _mentions("<summary>From your phone</summary>")
            )
        case "Stop" | "StopFailure":
            return not _is_headless() or has("session")
        case "FileChanged":
            return not _is_headless() and _mentions(f"tell.{_session()}")
    return True


def _keep_watching(run: str) -> None:
    """After a change of folder, the client watches only what these hooks name."""
    if not _is_headless() and os.path.exists(watched := os.path.join(run, f"tell.{_session()}")):
        import json

        fields = {"hookEventName": "CwdChanged", "watchPaths": [watched]}
        print(json.dumps({"hookSpecificOutput": fields}), flush=True)


def _session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def _has(run: str, marker: str) -> bool:
    if _session():
        return os.path.exists(os.path.join(run, f"{marker}.{_session()}"))
    return os.path.isdir(run) and any(name.startswith(f"{marker}.") for name in os.listdir(run))


def _is_headless() -> bool:
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
    is_unwatched = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    return entry.startswith("sdk") or (entry != "cli" and is_unwatched)


def _mentions(words: str) -> bool:
    """The payload is put back for the hook to read."""
    payload = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(payload))
    return words.encode() in payload


if __name__ == "__main__":
    status = 0
    try:
        status = launch(sys.argv[1])
    except Exception as error:
        print(f"relay-fsm stood aside: {type(error).__name__}", file=sys.stderr, flush=True)
    finally:
        os._exit(status)  # an orderly shutdown takes longer than all the rest
