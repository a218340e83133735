"""One file in, its cells out, as text. What the cells mean is decided in `tables`."""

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

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineWorkbook

from nlp_toolkit.errors import InputError, listing

MAX_FILE_BYTES = 4 * 2**30
EXCEL_CELL_LIMIT = 32_767
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
REPORT_END = "[report_end]"

Rows = list[list[str]]


def read_cells(path: Path, sheet: str | None, encoding: str | None) -> Rows | pd.DataFrame:
    """Rows whose header is still to be found or, where the format names its columns, a table."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        return _folder(path, encoding)
    if suffix in WORKBOOKS:
        return _workbook(path, sheet)
    if suffix in (".parquet", ".pq"):
        with _reading(path, "Parquet"):
            table = pd.read_parquet(io.BytesIO(_bytes(path)), dtype_backend="numpy_nullable")
        return table.reset_index() if any(table.index.names) else table
    text = read_text(path, encoding)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_lines(path, text)
    if "report_text" in text[:2000].lower().partition("\n")[0].strip().split("|") and REPORT_END in text:
        return _rpdr(path, text)
    return _delimited(path, text)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with Unix line ends."""
    data = _bytes(path)
    if encoding is None:
        match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
        encoding = match.encoding if match else "utf_8"
    try:
        text = data.decode(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try --encoding utf-8 or cp1252.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"{path.name} is not text in {encoding}. Name its encoding with --encoding, "
            "or save it as CSV (UTF-8), .xlsx or .parquet."
        )
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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
def _reading(path: Path, kind: str) -> Iterator[None]:
    """Libraries' messages can quote the data, so none is passed on."""
    try:
        yield
    except (CalamineError, pa.ArrowException, zlib.error, gzip.BadGzipFile, EOFError):
        raise InputError(
            f"{path.name} cannot be read as {kind}: it is damaged, cut off, locked by a password "
            "or of another type. Export it again."
        ) from None


def _bytes(path: Path) -> bytes:
    size = path.stat().st_size
    if size <= MAX_FILE_BYTES:
        data = path.read_bytes()
        if path.suffix.lower() == ".gz":
            with _reading(path, "gzip"):
                unpacked = gzip.GzipFile(fileobj=io.BytesIO(data))
                blocks = islice(iter(lambda: unpacked.read(2**24), b""), MAX_FILE_BYTES // 2**24 + 1)
                data = b"".join(blocks)
        if len(data) <= MAX_FILE_BYTES:
            return data
    raise InputError(f"{path.name} is over the limit of {MAX_FILE_BYTES / 2**30:g} GB. Export it in parts.")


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
    with _reading(path, "a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(_bytes(path)))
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


def _delimited(path: Path, text: str) -> Rows:
    csv.field_size_limit(2**31 - 1)
    delimiter = max(",\t;|", key=lambda candidate: _regularity(text[: 2**20], candidate))
    rows: Rows = []
    for quote in ('"', None) if delimiter in "\t|" else '"':
        rows = []  # databases write tabs and pipes without quoting, so there a quote can be plain text
        try:
            rows.extend(csv.reader(_lines(text), delimiter=delimiter, quotechar=quote, strict=True))
            return rows
        except csv.Error as error:
            if "end of data" in str(error):
                break
    raise InputError(
        f"Row {len(rows) + 1} of {path.name} has an unmatched quotation mark, or the file is cut off. "
        "Export it again, or save it as .xlsx."
    )


def _lines(text: str) -> Iterator[str]:
    return (line + "\n" for line in text.split("\n"))


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows share one width. Prose defeats csv.Sniffer, and so do title rows."""
    rows = islice(csv.reader(_lines(sample), delimiter=delimiter), 200)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
