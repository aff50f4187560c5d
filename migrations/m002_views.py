"""The views that answer the usual questions about a journal."""

from sqlite_utils import Database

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


def views(db: Database) -> None:
    db.execute(
        "CREATE INDEX events_that_failed ON events (time) WHERE type IN ('failed', 'faulted')"
    )
    for name, select in VIEWS.items():
        db.create_view(name, select)
