"""Rows from text whose separator and quoting are not known."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import open_text

MAX_CELL = 2**25  # characters; an unclosed quotation mark must not swallow a whole file
BLOCK_ROWS = 1000  # a few megabytes of reports
DELIMITERS = ",\t;|"  # the first wins a tie
OFTEN_UNQUOTED = "\t|"  # databases write these without quoting, so there a quotation mark can be plain text
SAMPLED_ROWS = 200  # enough to outweigh any title rows
FEWEST_FOR_ONE_COLUMN = 20  # rows; in fewer, most could be a title
ONE_COLUMN_REGULARITY = 0.5  # another separator must part most rows alike, or it is only the reports' punctuation
Rows = list[list[str]]


class _StrayQuote(Exception):
    """A quoted cell went on after its closing mark."""


def delimited_rows(path: Path, encoding: str, head: str) -> Iterator[Rows]:
    """The file's rows in blocks. `head` is the start of its text."""
    csv.field_size_limit(MAX_CELL)
    delimiter = max(DELIMITERS, key=lambda candidate: _regularity(head, candidate))
    if delimiter in OFTEN_UNQUOTED and _quotes_are_text(path, encoding, delimiter):
        return _blocks(path, encoding, delimiter, quote=None)
    return _blocks(path, encoding, delimiter, quote='"')


def _blocks(path: Path, encoding: str, delimiter: str, quote: str | None) -> Iterator[Rows]:
    with open_text(path, encoding) as file:
        reader = csv.reader(file, delimiter=delimiter, quotechar=quote, strict=True)
        rows_before = 0
        while True:
            rows: Rows = []
            try:
                rows.extend(islice(reader, BLOCK_ROWS))  # which keeps the rows before a fault, to count them
            except csv.Error as error:
                cause = _StrayQuote() if "expected after" in str(error) else None
                raise InputError(
                    f"Row {rows_before + len(rows) + 1} of {path.name} has an unmatched quotation mark, or the file "
                    "is cut off. Export it again, or save it as .xlsx."
                ) from cause
            if not rows:
                return
            yield rows
            rows_before += len(rows)


def _quotes_are_text(path: Path, encoding: str, delimiter: str) -> bool:
    """They are if one is stray, or if each line is a whole row and yet two of them pair up across lines."""
    try:
        rows_if_quoted = sum(1 for rows in _blocks(path, encoding, delimiter, quote='"') for row in rows if row)
    except InputError as error:
        if isinstance(error.__cause__, _StrayQuote):
            return True
        raise
    with open_text(path, encoding) as file:
        lines_by_width = Counter(line.count(delimiter) for line in file if line != "\n")
    return len(lines_by_width) == 1 and lines_by_width.total() > rows_if_quoted


def _regularity(sample: str, delimiter: str) -> tuple[float, int]:
    """What share of the first rows have one width, and that width. Prose defeats csv.Sniffer, and so do title rows."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=delimiter), SAMPLED_ROWS)
    rows_by_width = Counter(len(row) for row in rows if row)
    if delimiter == "," and set(rows_by_width) == {1} and rows_by_width.total() >= FEWEST_FOR_ONE_COLUMN:
        return ONE_COLUMN_REGULARITY, 1
    candidates = [(count / rows_by_width.total(), width) for width, count in rows_by_width.items() if width > 1]
    return max(candidates, default=(0, 0))
