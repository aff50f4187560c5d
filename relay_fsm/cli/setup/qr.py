"""A QR code for the phone's camera."""

from pathlib import Path

import click
import segno


def show(address: str, file: Path | None) -> None:
    code = segno.make_qr(address, error="l")
    _draw(code)
    if file:
        code.save(str(file), kind="png", scale=8)
        click.echo(f"It is in {file} too.")


def _draw(code: segno.QRCode) -> None:
    """Two rows to a line, in fixed colours: a light theme would otherwise invert it."""
    rows = [list(row) for row in code.matrix_iter(border=2)]
    rows.append([0] * len(rows))
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        line = "".join("█▀▄ "[2 * top + bottom] for top, bottom in zip(upper, lower, strict=True))
        click.secho(line, fg=231, bg=16)
