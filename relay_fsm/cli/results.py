"""A query's rows, kept until they are printed, and their form as JSON."""

import json
import marshal
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, TextIO

BATCH = 250_000  # bytes
_INFINITE = {math.inf, -math.inf}

Column = Sequence[str | int | float | None]


class TooLarge(Exception):
    pass


class Result:
    def __init__(self, names: list[str], rows: Iterable[Any], spool: IO[bytes], most: int) -> None:
        """Write the rows to the spool, unless they take more than `most` bytes."""
        self.names = names
        self._spool = spool
        self._sizes: list[int] = []
        for batch in _in_batches(map(marshal.dumps, rows)):
            self._sizes.append(spool.write(marshal.dumps(batch)))
            if spool.tell() > most:
                raise TooLarge

    def batches(self) -> Iterator[list[Column]]:
        """Some of the rows at a time, turned into columns."""
        self._spool.seek(0)
        for size in self._sizes:
            rows = map(marshal.loads, marshal.loads(self._spool.read(size)))
            yield list(map(_printable, zip(*rows, strict=True)))


def write_json(result: Result, out: TextIO) -> None:
    keys, gap = _distinct(result.names), ""
    out.write("[")
    for columns in result.batches():
        rows = (json.dumps(dict(zip(keys, row, strict=True))) for row in zip(*columns, strict=True))
        out.write(gap + ",\n ".join(rows))
        gap = ",\n "
    out.write("]\n")


def _in_batches(rows: Iterable[bytes]) -> Iterator[list[bytes]]:
    """By size and not by count, since one row can be huge."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row)
        if size > BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _printable(column: Sequence[Any]) -> Column:
    """JSON has neither blobs nor infinity."""
    types = set(map(type, column))
    if bytes in types:
        column = [value.hex() if isinstance(value, bytes) else value for value in column]
    if float in types and not _INFINITE.isdisjoint(column):
        column = [str(value) if value in _INFINITE else value for value in column]
    return column


def _distinct(names: list[str]) -> list[str]:
    """A join can repeat a name, and an object would keep only one of the values."""
    keys: list[str] = []
    for name in names:
        key, number = name, 1
        while key in keys or (number > 1 and key in names):
            number += 1
            key = f"{name}_{number}"
        keys.append(key)
    return keys
