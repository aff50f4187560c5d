"""What a failure means and what to do about it. The journal keeps only its name."""

_DOCTOR = "`relay-fsm doctor` says how to mend it."
_NAMES = {
    "The chat service could not be reached. Check the network, and run `relay-fsm doctor`.": """
        BrokenPipeError ConnectError ConnectTimeout ConnectionAbortedError ConnectionRefusedError
        ConnectionResetError NetworkFailure NotConnected ProxyError ReadTimeout TimeoutError
        gaierror""",
    "The chat service's certificate was not accepted. Check the clock and any proxy.": """
        SSLCertVerificationError SSLError""",
    "The chat service had trouble of its own. If it lasts, run `relay-fsm doctor`.": """
        DaemonError InvalidPreKey ServerError""",
    "The chat service asked for fewer messages. Wait a few minutes.": "RateLimited",
    f"The chat service did not accept the relay's account. {_DOCTOR}": """
        BadToken CaptchaRequired NotAllowed RelinkNeeded UnknownAccount WrongAccount""",
    f"The relay could not write to your chat. {_DOCTOR}": """
        Blocked GroupMoved NotInGroup UnknownChat UnknownGroup UnknownOwner""",
    f"Your Signal identity could not be confirmed. {_DOCTOR}": """
        BadIdentities OtherAccount UntrustedIdentity""",
    "Another program is using the relay's account. Close it, or give the relay its own.": """
        AccountHeld Conflict Webhook""",
    f"signal-cli could not run. {_DOCTOR}": "DaemonExited JavaMissing NoBuild UnsafeFolder",
    "The Signal program is too old. Update signal-cli or signal-cli-rest-api.": """
        OldVersion Outdated""",
    "The chat service refused the request. Update relay-fsm.": "BadInput BadRequest",
    "Another kind of server answered. Check `api_url` and `port` in config.json.": """
        NotRestApi NotSignalCli NotTelegram""",
    f"A proxy or certificate setting could not be used. {_DOCTOR}": "BadEnvironment",
    f"A program or file was missing or could not be opened. {_DOCTOR}": """
        FileNotFoundError PermissionError""",
    "The relay's background process did not start. Run `relay-fsm doctor`.": "DeskUnavailable",
    "The relay was stopped while this waited. The next session starts it again.": "DeskStopped",
    "config.json was removed while this waited. Run `relay-fsm setup`.": "ConfigError",
    "The chat was changed in config.json while this waited. Nothing needs doing.": "ChatChanged",
    "The relay was muted, and the session could not wait. Send `/unmute` from the phone.": "Muted",
    "Too many prompts were open. Answer some; `relay-fsm status` lists them.": "TooManyPrompts",
    "The journal was damaged, and a new one was started. Check the disk.": "DamagedJournal",
    "The journal could not be used. Check that the disk has room, and run `relay-fsm doctor`.": """
        DatabaseError JournalBusy JournalError JournalReplaced OperationalError""",
    "The coding agent sent something that the relay could not read. Update relay-fsm.": """
        PayloadError""",
}
_ADVICE = {name: sentence for sentence, names in _NAMES.items() for name in names.split()}
UNFORESEEN = "Something unexpected went wrong. Run `relay-fsm doctor`, and report it if it recurs."


def advice(name: str | None) -> str:
    return _ADVICE.get(name or "", UNFORESEEN)
