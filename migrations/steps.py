"""Each migration, oldest first. One that has been released never changes."""

from sqlite_utils import Database

RECORD = (
    """CREATE TABLE events (
        seq INTEGER PRIMARY KEY, time REAL NOT NULL, prompt TEXT,
        type TEXT NOT NULL, data TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_prompt ON events (prompt) WHERE prompt IS NOT NULL",
    """CREATE TRIGGER events_never_change BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
    """CREATE TRIGGER events_never_go BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'events are append-only'); END""",
    """CREATE TABLE texts (
        prompt TEXT NOT NULL, slot TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (prompt, slot)
    )""",
    # How much of `log` is in relay.log. It describes a file, so a rebuild leaves it alone.
    "CREATE TABLE log_cursor (line INTEGER NOT NULL, size INTEGER NOT NULL)",
    "INSERT INTO log_cursor VALUES (0, 0)",
)

PROJECTIONS = (
    """CREATE TABLE prompts (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, opened REAL NOT NULL,
        tag TEXT, kind TEXT, standing TEXT, session TEXT, project TEXT, branch TEXT, tool TEXT,
        agent TEXT, agent_type TEXT, client INTEGER, status_file TEXT,
        wait REAL, hold REAL, idle REAL, escalation REAL,
        state TEXT, dispatched REAL, label TEXT, cause TEXT,
        parts INTEGER, parts_posted INTEGER, polls_tried INTEGER, unconfirmed INTEGER,
        completed REAL, sent REAL, settles REAL, hinted INTEGER,
        ended REAL, waited REAL, outcome TEXT, why TEXT, verdict TEXT, taken INTEGER,
        missed INTEGER, settled INTEGER, overruled INTEGER, alerted INTEGER, told TEXT,
        live INTEGER
    )""",
    "CREATE INDEX prompts_live ON prompts (number) WHERE live",
    "CREATE INDEX prompts_by_tag ON prompts (tag)",
    "CREATE INDEX prompts_by_end ON prompts (ended)",
    """CREATE TABLE posts (
        id INTEGER PRIMARY KEY, prompt TEXT, role TEXT, position INTEGER,
        submitted REAL, posted REAL, ref TEXT
    )""",
    "CREATE INDEX posts_by_ref ON posts (ref)",
    "CREATE INDEX posts_by_prompt ON posts (prompt)",
    "CREATE TABLE heard (key TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE flags (flag TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE log (id INTEGER PRIMARY KEY, line TEXT NOT NULL)",
)

LOG_KEYS = ("time", "kind", "tag", "session", "outcome", "waited", "handler", "error")

VIEWS = {
    "outcomes_by_day": """
SELECT date(ended, 'unixepoch', 'localtime') AS day, outcome,
    count(*) AS prompts, count(sent) AS sent
FROM prompts WHERE ended IS NOT NULL
GROUP BY day, outcome ORDER BY day DESC, prompts DESC, outcome""",
    # Only answered prompts: one that timed out measures `wait`, not the owner.
    "waiting_time": """
SELECT kind, project, count(*) AS answered,
    round(avg(CASE WHEN 2 * place BETWEEN size AND size + 2 THEN waited END), 1) AS median,
    round(avg(waited), 1) AS mean, max(waited) AS longest
FROM (
    SELECT kind, project, waited,
        row_number() OVER (PARTITION BY kind, project ORDER BY waited) AS place,
        count(*) OVER (PARTITION BY kind, project) AS size
    FROM prompts WHERE state = 'answered'
)
GROUP BY kind, project ORDER BY answered DESC, kind, project""",
    "asked_tools": """
SELECT tool, count(*) AS asked, count(sent) AS sent,
    count(CASE WHEN verdict IN ('allow', 'always') THEN 1 END) AS allowed,
    count(CASE WHEN verdict = 'deny' THEN 1 END) AS denied
FROM prompts WHERE kind = 'permission'
GROUP BY tool ORDER BY asked DESC, tool""",
    "failures": """
SELECT time, tag, coalesce(kind, json_extract(data, '$.handler')) AS handler, project,
    coalesce(outcome, 'error') AS outcome, json_extract(data, '$.error') AS error
FROM events LEFT JOIN prompts ON prompts.id = events.prompt
WHERE type IN ('failed', 'faulted') ORDER BY time DESC""",
}


def journal(db: Database) -> None:
    """The events, their text, and what is projected from them."""
    for statement in (*RECORD, *PROJECTIONS):
        db.execute(statement)
    db.create_view(
        "waiting",
        "SELECT id, tag, kind, session, project, tool, state, opened, sent, sent + wait AS deadline"
        " FROM prompts WHERE live AND state = 'sent' ORDER BY number",
    )
    columns = ", ".join(f"json_extract(line, '$.{key}') AS {key}" for key in LOG_KEYS)
    db.create_view("relay_log", f"SELECT {columns}, line FROM log ORDER BY id")


def views(db: Database) -> None:
    db.execute(
        "CREATE INDEX events_that_failed ON events (time) WHERE type IN ('failed', 'faulted')"
    )
    for name, select in VIEWS.items():
        db.create_view(name, select)


def agents(db: Database) -> None:
    db.execute("CREATE TABLE requests (id INTEGER PRIMARY KEY, time REAL, begun INTEGER)")


BRIDGE = (
    # It turns a contact's number into the id that events use, so a rebuild leaves it alone.
    "CREATE TABLE bridge_salt (salt BLOB NOT NULL)",
    "INSERT INTO bridge_salt VALUES (randomblob(16))",
    """CREATE TABLE bridge_senders (
        id TEXT PRIMARY KEY, mode TEXT, elevated_until REAL, key_mark TEXT, switched REAL,
        gate TEXT, locked_until REAL, unreported TEXT, failures TEXT,
        counted TEXT, streak INTEGER, warned INTEGER,
        restricted_history INTEGER, elevated_history INTEGER
    ) WITHOUT ROWID""",
    """CREATE TABLE bridge_turns (
        id INTEGER PRIMARY KEY, sender TEXT, mode TEXT, history TEXT, asked REAL,
        stage TEXT, deadline REAL, ended REAL, outcome TEXT
    )""",
    "CREATE INDEX bridge_turns_untold ON bridge_turns (id) WHERE stage != 'told'",
    "CREATE INDEX bridge_turns_by_history ON bridge_turns (sender, history)",
)


def bridge(db: Database) -> None:
    for statement in BRIDGE:
        db.execute(statement)


SESSIONS = (
    """CREATE TABLE session_states (
        id TEXT PRIMARY KEY, client TEXT, project TEXT, folder TEXT, process INTEGER,
        status_file TEXT, transcript TEXT, is_background INTEGER, is_headless INTEGER,
        listens INTEGER, limits_replies INTEGER, opened REAL, phase TEXT, since REAL, woken REAL
    ) WITHOUT ROWID""",
    "CREATE INDEX sessions_live ON session_states (opened) WHERE phase != 'closed'",
    """CREATE TABLE session_orders (
        id INTEGER PRIMARY KEY, verb TEXT, session TEXT, time REAL, stage TEXT
    )""",
    "CREATE INDEX session_orders_untold ON session_orders (id) WHERE stage != 'told'",
)


def sessions(db: Database) -> None:
    for statement in SESSIONS:
        db.execute(statement)
    db.create_view(
        "sessions",
        "SELECT id AS session, client, project, folder, phase AS state, since, opened,"
        " is_background AS background FROM session_states ORDER BY opened DESC",
    )


# One for each filter of `log`. A prompt enters them as it ends, so opening one costs no more.
ENDED_BY = {
    "kind": "kind",
    "project": "project COLLATE NOCASE",
    "session": "session",
    "outcome": "outcome",
    "verdict": "verdict",
}

# A computed column has no type unless it is cast, and then `denied = '0'`, as a form sends it,
# matches nothing.
TYPED_VIEWS = {
    "history": """
SELECT datetime(ended, 'unixepoch', 'localtime') AS ended,
    date(ended, 'unixepoch', 'localtime') AS day, tag, project, kind, tool, outcome,
    CASE WHEN NOT taken OR overruled THEN NULL
        WHEN verdict IN ('allow', 'always', 'approve', 'accept_edits', 'auto', 'accept')
            THEN 'allow'
        WHEN verdict IN ('deny', 'keep_planning', 'decline') THEN 'deny' END AS decision,
    CASE WHEN taken AND NOT overruled THEN verdict END AS verdict, waited, session, id
FROM prompts WHERE prompts.ended IS NOT NULL ORDER BY prompts.ended DESC, number DESC""",
    "outcomes_by_day": """
SELECT date(ended, 'unixepoch', 'localtime') AS day, outcome,
    CAST(count(*) AS INTEGER) AS prompts, CAST(count(sent) AS INTEGER) AS sent
FROM prompts WHERE ended IS NOT NULL
GROUP BY day, outcome ORDER BY day DESC, prompts DESC, outcome""",
    "waiting_time": """
SELECT kind, project, CAST(count(*) AS INTEGER) AS answered,
    CAST(round(avg(CASE WHEN 2 * place BETWEEN size AND size + 2 THEN waited END), 1) AS REAL)
        AS median,
    CAST(round(avg(waited), 1) AS REAL) AS mean, CAST(max(waited) AS REAL) AS longest
FROM (
    SELECT kind, project, waited,
        row_number() OVER (PARTITION BY kind, project ORDER BY waited) AS place,
        count(*) OVER (PARTITION BY kind, project) AS size
    FROM prompts WHERE state = 'answered'
)
GROUP BY kind, project ORDER BY answered DESC, kind, project""",
    "asked_tools": """
SELECT tool, CAST(count(*) AS INTEGER) AS asked, CAST(count(sent) AS INTEGER) AS sent,
    CAST(total(taken AND NOT overruled AND verdict IN ('allow', 'always')) AS INTEGER) AS allowed,
    CAST(total(taken AND NOT overruled AND verdict = 'deny') AS INTEGER) AS denied
FROM prompts WHERE kind = 'permission'
GROUP BY tool ORDER BY asked DESC, tool""",
    "waiting": """
SELECT id, tag, kind, session, project, tool, state, opened, sent,
    CAST(sent + wait AS REAL) AS deadline
FROM prompts WHERE live AND state = 'sent' ORDER BY number""",
    "relay_log": """
SELECT json_extract(line, '$.time') AS time, json_extract(line, '$.kind') AS kind,
    json_extract(line, '$.tag') AS tag, json_extract(line, '$.session') AS session,
    json_extract(line, '$.outcome') AS outcome,
    CAST(json_extract(line, '$.waited') AS REAL) AS waited,
    json_extract(line, '$.handler') AS handler, json_extract(line, '$.error') AS error, line
FROM log ORDER BY id""",
}


def history(db: Database) -> None:
    for name, column in ENDED_BY.items():
        db.execute(
            f"CREATE INDEX ended_by_{name} ON prompts ({column}, ended) WHERE ended IS NOT NULL"
        )
    for name, select in TYPED_VIEWS.items():
        db.execute(f"DROP VIEW IF EXISTS {name}")
        db.create_view(name, select)


MACHINES = (
    "ALTER TABLE prompts ADD program TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE prompts ADD machine TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE prompts ADD handed_over INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE prompts ADD doubted INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE session_states ADD machine TEXT NOT NULL DEFAULT ''",
    # How much of this journal a hub has. It describes another computer, so a rebuild leaves it.
    "CREATE TABLE hub_cursor (hub TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID",
    "DROP VIEW IF EXISTS history",
    "DROP VIEW IF EXISTS waiting",
    "DROP VIEW IF EXISTS sessions",
)

# Before `program` was recorded, only Claude Code's prompts had a session.
_CLIENT = """CAST(CASE WHEN program > '' THEN program WHEN session > '' THEN 'claude_code' END
    AS TEXT) AS client"""


def machines(db: Database) -> None:
    """Prompts and sessions from other machines, and from other clients."""
    for statement in MACHINES:
        db.execute(statement)
    for name in ("history", "waiting"):
        columns = f", {_CLIENT}, machine\nFROM prompts"
        db.create_view(name, TYPED_VIEWS[name].replace("\nFROM prompts", columns))
    db.create_view(
        "sessions",
        "SELECT id AS session, client, project, folder, phase AS state, since, opened,"
        " is_background AS background, machine FROM session_states ORDER BY opened DESC",
    )
