"""One file in, its cells out, as text. What the cells mean is decided in `tables`."""

import codecs
import csv
import gzip
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from nlp_toolkit.errors import InputError, listing

MAX_FILE_BYTES = 4 * 2**30
MAX_CELL = 2**25  # characters; an unclosed quotation mark must not swallow a whole file
BLOCK_ROWS = 1000
EXCEL_CELL_LIMIT = 32_767
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
REPORT_END = "[report_end]"

Rows = list[list[str]]


def read_cells(path: Path, sheet: str | None, encoding: str | None) -> Iterator[Rows | pd.DataFrame]:
    """Blocks of rows whose header is still to be found or, where the format names its columns, of tables.

    Delimited text and Parquet are read a block at a time, and other formats whole.
    """
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        yield _folder(path, encoding)
    elif suffix in WORKBOOKS:
        yield _workbook(path, sheet)
    elif suffix in (".parquet", ".pq"):
        yield from _parquet(path)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        yield _json_lines(path, read_text(path, encoding))
    else:
        encoding = encoding or _encoding(path)
        with _text(path, encoding) as file:
            head = _not_binary(file.read(2**20))
        if "report_text" in head[:2000].lower().partition("\n")[0].strip().split("|") and REPORT_END in head:
            yield _rpdr(path, read_text(path, encoding))
        else:
            yield from _delimited(path, encoding, head)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with Unix line ends."""
    with _text(path, encoding or _encoding(path)) as file:
        blocks: list[str] = []
        for block in iter(lambda: file.read(2**24), ""):
            check_size(path, len(blocks) * 2**24)
            blocks.append(_not_binary(block))
    return "".join(blocks)


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path.name} is over the limit of {MAX_FILE_BYTES / 2**30:g} GB. Export it in parts. "
            "Only predict and redact read larger files, as CSV or Parquet."
        )


def cell_text(value: object) -> str:
    """A typed cell as a person would write it: 417 rather than 417.0, and a date without midnight."""
    if isinstance(value, str):
        return value
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


@contextmanager
def _reading(path: Path, kind: str, *also: type[Exception]) -> Iterator[None]:
    """Libraries' messages can quote the data, so none is passed on."""
    try:
        yield
    except (CalamineError, pa.ArrowException, zlib.error, EOFError, OSError, *also) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(
            f"{path.name} cannot be read as {kind}: it is damaged, cut off, locked by a password "
            "or of another type. Export it again."
        ) from None


@contextmanager
def _binary(path: Path) -> Iterator[Any]:
    with _reading(path, "gzip"), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        yield file


def _encoding(path: Path) -> str:
    """Judged by the first lines that are not plain ASCII."""
    with _binary(path) as file:
        blocks = iter(lambda: file.read(2**20) + file.readline(2**23), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        sample += file.read(len(sample) % 2 if b"\0" in sample else 0)  # UTF-16 comes in pairs
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    return match.encoding if match else "utf_8"


@contextmanager
def _text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    try:
        with _binary(path) as file:
            name = codecs.lookup(encoding).name
            yield io.TextIOWrapper(file, "utf-8-sig" if name == "utf-8" else name)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try --encoding utf-8 or cp1252.") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not text in {encoding}. Name its encoding with --encoding, "
            "or save it as CSV (UTF-8), .xlsx or .parquet."
        ) from None


def _not_binary(text: str) -> str:
    if text.count("\0") > max(1, len(text) // 1000):  # a database may leave a stray one
        raise UnicodeError
    return text


def _parquet(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow.parquet import ParquetFile

    with _binary(path) as raw, _reading(path, "Parquet", ValueError):
        file, row = ParquetFile(raw, buffer_size=2**20, pre_buffer=False), 1
        for batch in file.iter_batches(BLOCK_ROWS, use_threads=False):
            batch.validate(full=True)
            table = batch.replace_schema_metadata().to_pandas(integer_object_nulls=True)
            table = table.drop(columns=[name for name in table.columns if name.startswith("__index_level_")])
            yield table.set_axis(range(row, row + len(table)))
            row += len(table)


def _folder(path: Path, encoding: str | None) -> pd.DataFrame:
    files = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == ".txt")
    if not files:
        raise InputError(f"The folder {path} holds no .txt file. Name a file, or a folder of text reports.")
    names = [file.relative_to(path).with_suffix("") for file in files]
    table = pd.DataFrame({"report_id": [name.as_posix() for name in names]}, index=range(1, len(files) + 1))
    if any(len(name.parts) > 1 for name in names):
        table["folder"] = [name.parts[0] if len(name.parts) > 1 else "" for name in names]
    texts = []
    for position, file in enumerate(files, 1):
        try:
            texts.append(read_text(file, encoding))
        except InputError as error:  # file names are often record numbers
            raise InputError(str(error).replace(file.name, f"File {position} (by name) in {path}")) from None
    return table.assign(text=texts)


def _workbook(path: Path, sheet: str | None) -> Rows:
    check_size(path, path.stat().st_size)
    with _binary(path) as file, _reading(path, "a workbook"):
        book = CalamineWorkbook.from_filelike(file)
        names = [name for name in book.sheet_names if book.get_sheet_by_name(name).height]
        chosen = [name for name in names if sheet is None or name.strip().lower() == sheet.strip().lower()]
        if names and len(chosen) != 1:
            raise InputError(f"Choose a sheet of {path.name} with --sheet. It has: {listing(names, 30)}.")
        cells = book.get_sheet_by_name(chosen[0]).to_python(skip_empty_area=False) if names else []
    for number, row in enumerate(cells, 1):
        if any(isinstance(cell, str) and len(cell) == EXCEL_CELL_LIMIT for cell in row):
            raise InputError(
                f"Row {number} of {path.name} was cut off by Excel, which holds {EXCEL_CELL_LIMIT:,} characters "
                "in a cell. Export the reports as CSV without opening them in Excel, or remove that row."
            )
    return [[cell_text(cell) for cell in row] for row in cells]


def _json_lines(path: Path, text: str) -> pd.DataFrame:
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records[number] = dict(json.loads(line).items())
            except (ValueError, AttributeError, RecursionError):
                raise InputError(
                    f"Line {number} of {path.name} is not a JSON object. Save one whole object on each line."
                ) from None
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)


def _rpdr(path: Path, text: str) -> Rows:
    """Unquoted, pipe-separated records whose last field runs over many lines to an end mark."""
    first_line, _, body = text.partition("\n")
    header = first_line.split("|")
    *records, rest = body.split(REPORT_END)
    if rest.strip():
        raise InputError(f"The last report in {path.name} has no {REPORT_END}: the file is cut off. Export it again.")
    return [header, *([cell.strip() for cell in record.split("|", len(header) - 1)] for record in records)]


def _delimited(path: Path, encoding: str, head: str) -> Iterator[Rows]:
    csv.field_size_limit(MAX_CELL)
    delimiter = max(",\t;|", key=lambda candidate: _regularity(head, candidate))

    def blocks(quote: str | None) -> Iterator[Rows]:
        rows: Rows = []
        with _text(path, encoding) as file:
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
            with _text(path, encoding) as file:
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


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows share one width. Prose defeats csv.Sniffer, and so do title rows."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=delimiter), 200)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
