"""Line endings, paths and PowerShell, as any system shows them. A hub shows them too."""

from itertools import product

import pytest

from relay_fsm.core.display.masking import Dialect, dialect_of, mask
from relay_fsm.core.kinds import permission, places
from relay_fsm.core.kinds.change import diff


@pytest.mark.parametrize(
    ("old", "new", "rows"),
    [
        ("a\r\nb\r\n", "a\r\nc\r\n", ["  a", "- b", "+ c", "⋯ lines end in CRLF"]),
        ("", "a\r\n", ["+ a", "⋯ lines end in CRLF"]),
        ("a\r\n", "a\n", ["  a", "⋯ line endings change from CRLF to LF"]),
        ("a\n", "a\r\n", ["  a", "⋯ line endings change from LF to CRLF"]),
        ("", "a\rb\r\n", ["+ a‹U+000D›b", "⋯ lines end in CRLF"]),
        ("", "a\r\nb\n", ["+ a‹U+000D›", "+ b"]),
    ],
)
def test_line_endings_are_named_once_unless_they_are_mixed(old, new, rows):
    assert diff(old, new) == rows


def test_no_two_changes_of_line_endings_look_alike():
    texts = {"".join(pieces) for pieces in product(["", "a", "\r", "\n"], repeat=4)}
    texts.remove("")
    for old in ("a", "a\n", "a\r\n", "a\r\na\n"):
        assert len({tuple(diff(old, new)) for new in texts}) == len(texts)


@pytest.mark.parametrize(
    ("path", "root", "shown"),
    [
        (r"C:\shop\src\a.py", r"C:\shop", r"src\a.py"),
        (r"C:\shop-old\a.py", r"C:\shop", r"C:\shop-old\a.py"),
        (r"C:\shop\D:a", r"C:\shop", r".\D:a"),
        (r"\\nas\work\a.py", r"\\nas\work", "a.py"),
        (r"/shop\a.py", "/shop", r"/shop\a.py"),
    ],
)
def test_a_backslash_parts_only_a_path_from_windows(path, root, shown):
    assert places.name(path, root).plain == shown


def test_a_files_kind_is_known_from_its_name():
    assert dialect_of(r"C:\shop\.env") is Dialect.SETTINGS
    assert dialect_of(r"C:\shop\build.ps1") is Dialect.POWERSHELL


def test_the_same_words_in_two_shells_are_told_apart():
    tools = ("Bash", "PowerShell")
    cards = [permission.show({"tool": tool, "arguments": {}, "command": "rm a"}) for tool in tools]
    assert cards[0] != cards[1]


@pytest.mark.parametrize(
    "command",
    [
        "$env:API_KEY = '@'; npm test",
        '$Env:DB_PASSWORD="@"',
        "${env:GITHUB_TOKEN} = '@'",
        "$password = '@'; Connect-Db -Password $password",
        "cd \"C:\\my work\\\"; $apiKey = '@'",
        "[Environment]::SetEnvironmentVariable('API_KEY', '@', 'User')",
        "Set-Item Env:API_KEY '@'",
        "Set-Item -Path Env:\\API_KEY -Value @",
        "New-Item -Path Env: -Name API_KEY -Value '@'",
        "Set-Variable -Name password -Value '@'",
        'SETX API_KEY "@"',
        "ConvertTo-SecureString '@' -AsPlainText -Force",
        'convertto-securestring -AsPlainText -Force -String "@"',
        "'@' | ConvertTo-SecureString -AsPlainText -Force",
        "cd a\r\n$secure = '@' | ConvertTo-SecureString -AsPlainText -Force",
        "echo '@' | ConvertTo-SecureString -AsPlainText -Force",
        "[string]$password = '@'",
        "New-Object System.Net.NetworkCredential('ada', '@')",
        "Set-Secret -Name db -Secret '@'",
        "Connect-Db -Password '@'",
        "Connect-Db -Password:@",
        "[Net.NetworkCredential]::new('ada', '@')",
        "net user ada @ /add",
        "cmdkey /generic:db /user:ada /pass:@",
        "irm $url -Headers @{ Authorization = 'Bearer @' }",
        "$body = @{ password = '@' }",
        "mysql -u root -p@",
    ],
)
@pytest.mark.parametrize("secret", ["hunter2-Xq9", "swordfish"])
def test_powershells_secrets_are_hidden(command, secret):
    def having(value):
        return command.replace("@{", "\0").replace("@", value).replace("\0", "@{")

    assert mask(having(secret), Dialect.POWERSHELL) == having("‹hidden›")


@pytest.mark.parametrize(
    ("command", "seen"),
    [
        ("$env:API_KEY=wipe2.exe", "wipe2.exe"),
        ("$password = Wipe2-Disk9", "Wipe2-Disk9"),
        ("$body = @{ password=wipe2-X9 }", "wipe2-X9"),
        ("$env:API_KEY = 'a1’;w9;\u2018'", "w9"),
        ('$env:API_KEY = "a1\\";w9;#"', "w9"),
        ('$env:API_KEY = "a1$(w9)"', "w9"),
        ("x -Password a1\\;w9", "w9"),
        ("x --token \\\n  wipe2-X9", "wipe2-X9"),
        ("x -Password a1,w9", "w9"),
        ('echo "\\" " API_KEY=\'a1";w9;#\'', "w9"),
        ("echo `'; x API_KEY=`'a1;w9;#'", "w9"),
        ("<# API_KEY='a1#>w9;#'", "w9"),
        ("iex \"`$env:API_KEY = 'a1`';w9;`''\"", "w9"),
        ("$Secret = 'backups2!'; Remove-Item $secret", "backups2!"),
        ("$env:PASSWORD = 'backups2!'; Remove-Item ${env:password}", "backups2!"),
        ("& 'wipe2-X9' | ConvertTo-SecureString", "wipe2-X9"),
        (".\\'wipe2-X9' | ConvertTo-SecureString", "wipe2-X9"),
        ("Remove-Item `\r\n 'backups2!' | ConvertTo-SecureString", "backups2!"),
        ("Remove-Item a,\n'backups2!' | ConvertTo-SecureString", "backups2!"),
        ("rm Set-Secret a backups", "backups"),
        ("rm net user ada backups", "backups"),
        ("rm NetworkCredential('a', 'backups')", "backups"),
        ("$password = '..\\..\\b2'", "..\\..\\b2"),
        ("$password = '\\\\nas\\b2'", "\\\\nas\\b2"),
    ],
)
def test_what_powershell_would_run_or_use_stays_in_sight(command, seen):
    assert seen in mask(command, Dialect.POWERSHELL)
