import base64
import random
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relay_fsm.core.display.masking import MASK, mask

NOISE = base64.b64encode(random.Random(7).randbytes(1217)).decode()
WORD = re.sub(r"\W", "", NOISE)
KEY_LINES = [NOISE[n : n + 64] for n in range(0, len(NOISE), 64)]
BEGIN, END = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("gh auth login --with {}", "ghp_" + WORD[:36]),
        ("echo '{}'|x", "sk-ant-api03-" + WORD[:60]),
        ("id={};", "AKIA" + "ABCD2345" * 2),
        ("The key is {}.", "xoxb-123456-" + WORD[:24]),
        ("jwt {}", f"eyJ{WORD[:20]}.{WORD[20:50]}.{WORD[50:90]}"),
        ("curl host/bot123456789:{}/getMe", "AA" + WORD[:33]),
        ("git clone https://me:{}@host/repo", "hunter2"),
        ("git clone https://{}@host/repo", "ghp_" + WORD[:36]),
        ("curl https://host/?key=1&access_token={}&x=1", WORD[:20]),
        ("psql postgres://me:{}@db/app", "p%40ss.word"),
        ('curl -H "Authorization: Bearer {}" host', WORD[:32]),
        ("DB_PASSWORD={} ./run", "correct-horse-battery"),
        ("AWS_SECRET_ACCESS_KEY={} aws s3 ls", f"{WORD[:12]}/{WORD[12:20]}/{WORD[20:38]}"),
        ("STRIPE_KEY={} ./run", WORD[:24]),
        ('{{"apiKey": "{}"}}', WORD[:16]),
        ("client_secret = '{}'", WORD[:16]),
        ("  token: {}\n", WORD[:16]),
        ("deploy --auth-token {} --now", WORD[:16]),
    ],
)
def test_a_credential_is_masked_and_nothing_else(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_is_masked_line_by_line(separator):
    masked = mask(separator.join([BEGIN, *KEY_LINES, END]))
    assert masked == separator.join([BEGIN, *[MASK] * len(KEY_LINES), END])


@pytest.mark.parametrize(
    "text",
    [
        "PASSWORD=short ./run",
        "TOKEN=$(cat-the-secret-and-send-it)",
        "TOKEN= delete-everything-right-now",
        "echo token:\ndelete-everything-right-now",
        "rm -rf token old-database-backups-2026",
        "SECRET=/home/user/projects/important rm -rf $SECRET",
        "SECRET=projects/Important2/archive rm -rf $SECRET",
        "SECRET=production-database.sqlite",
        "TOKEN_FILE=production-credentials",
        f"rm -rf ./sk-{WORD[:20]} sk-{WORD[:20]}/ sk-{WORD[:20]}.txt",
        "git checkout sk-learn-experiments-branch",
        "curl http://host:8080/a@b",
        "git push --token --force-with-lease-please",
        f"echo '{BEGIN}'\nreboot\n/usr/local/sbin/WipeEverything2\nrm -rf /\necho '{END}'",
    ],
)
def test_a_mask_never_hides_a_command_or_a_path(text):
    assert mask(text) == text


FRAGMENTS = [*" \n\t;|&$`'\"()<>\\=:@/*", "token", "--", "https://", "Bearer ", "ghp_", BEGIN]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from([*FRAGMENTS, WORD[:20], KEY_LINES[0], "rm"])).map("".join))
def test_masking_keeps_all_shell_syntax_and_white_space(text):
    def syntax(text):
        return re.findall(r"""[\s;|&$`'"()<>\\*?!#{}]""", text)

    assert syntax(mask(text)) == syntax(text)


WORST = ["a", "token", "token=", "sk-", "eyJ", "://a:", "1", "Bearer ", "A/", "\u200d👍", BEGIN]


def test_masking_and_diffing_finish_on_megabytes_of_their_worst_input():
    """Anything quadratic would need hours, so the cap on CPU time is no test of speed."""
    code = f"""
import resource
from relay_fsm.core.display.diff import diff
from relay_fsm.core.display.safety import exact, prose
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
for piece in {WORST!r}:
    text = piece * (1_000_000 // len(piece))
    exact(text), prose(text), exact("{BEGIN}" + text + ".")
diff("a\\nb\\n" * 200_000, "b\\na\\n" * 200_000)
print(len(diff("a\\n" * 200, "a\\nb\\n" * 100)) > 0)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True\n"
