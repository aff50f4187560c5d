"""The chat bridge's senders and turns."""

from sqlite_utils import Database

STATEMENTS = (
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
    for statement in STATEMENTS:
        db.execute(statement)
