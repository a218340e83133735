"""RPDR exports: unquoted, pipe-separated records whose last field runs over many lines to an end mark."""

from collections.abc import Iterator

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import read_text
from nlp_toolkit.io.delimited import Rows
from nlp_toolkit.io.readers.registry import Source, reads

REPORT_END = "[report_end]"
LONGEST_HEADER = 2000  # characters; RPDR's have a few hundred


def is_rpdr(source: Source) -> bool:
    first_line = source.head[:LONGEST_HEADER].partition("\n")[0]
    names = first_line.lower().strip().split("|")
    return "report_text" in names and REPORT_END in source.head


@reads(when=is_rpdr)
def read_rpdr(source: Source) -> Iterator[Rows]:
    first_line, _, body = read_text(source.path, source.encoding).partition("\n")
    header = first_line.split("|")
    *records, unfinished = body.split(REPORT_END)
    if unfinished.strip():
        raise InputError(
            f"The last report in {source.path.name} has no {REPORT_END}: the file is cut off. Export it again."
        )
    rows = [header]
    for record in records:
        cells = record.split("|", maxsplit=len(header) - 1)  # the report's own text may hold pipes
        rows.append([cell.strip() for cell in cells])
    yield rows
