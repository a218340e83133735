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
BLOCK_ROWS = 1000
Rows = list[list[str]]


def delimited_rows(path: Path, encoding: str, head: str) -> Iterator[Rows]:
    csv.field_size_limit(MAX_CELL)
    delimiter = max(",\t;|", key=lambda candidate: _regularity(head, candidate))

    def blocks(quote: str | None) -> Iterator[Rows]:
        rows: Rows = []
        with open_text(path, encoding) as file:
            done, reader = 0, csv.reader(file, delimiter=delimiter, quotechar=quote, strict=True)
            try:
                while True:
                    rows.extend(islice(reader, BLOCK_ROWS))
                    if not rows:
                        return
                    yield rows
                    done, rows = done + len(rows), []
            except csv.Error as error:
                raise InputError(
                    f"Row {done + len(rows) + 1} of {path.name} has an unmatched quotation mark, or the file is cut "
                    "off. Export it again, or save it as .xlsx."
                ) from (None if "expected after" not in str(error) else _StrayQuote())

    quote: str | None = '"'
    if delimiter in "\t|":  # databases write tabs and pipes without quoting, so there a quote can be plain text
        try:
            records = sum(bool(row) for rows in blocks(quote) for row in rows)
            with open_text(path, encoding) as file:
                widths = Counter(line.count(delimiter) for line in file if line != "\n")
            if (
                len(widths) == 1 and widths.total() > records
            ):  # each line is a whole row, so two quotes paired by chance
                quote = None
        except InputError as error:
            if not isinstance(error.__cause__, _StrayQuote):
                raise
            quote = None
    return blocks(quote)


class _StrayQuote(Exception):
    pass


def _regularity(sample: str, delimiter: str) -> tuple[float, int]:
    """What share of the first rows have one width, and that width. Prose defeats csv.Sniffer, and so do title rows."""
    widths = Counter(len(row) for row in islice(csv.reader(io.StringIO(sample), delimiter=delimiter), 200) if row)
    return max(((count / widths.total(), width) for width, count in widths.items() if width > 1), default=(0, 0))
