"""One file in, its cells out, as text. What the cells mean is decided in `tables`."""

import json
from collections.abc import Iterator
from datetime import datetime, time
from pathlib import Path

import pandas as pd
from python_calamine import CalamineWorkbook

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import check_size, encoding_of, not_binary, open_binary, open_text, read_text, reading
from nlp_toolkit.io.delimited import BLOCK_ROWS, Rows, delimited_rows
from nlp_toolkit.phrasing import listing

EXCEL_CELL_LIMIT = 32_767
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
REPORT_END = "[report_end]"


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
        encoding = encoding or encoding_of(path)
        with open_text(path, encoding) as file:
            head = not_binary(file.read(2**20))
        if "report_text" in head[:2000].lower().partition("\n")[0].strip().split("|") and REPORT_END in head:
            yield _rpdr(path, read_text(path, encoding))
        else:
            yield from delimited_rows(path, encoding, head)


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


def _parquet(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow.parquet import ParquetFile

    with open_binary(path) as raw, reading(path, "Parquet", ValueError):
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
    with open_binary(path) as file, reading(path, "a workbook"):
        book = CalamineWorkbook.from_filelike(file)
        names = [name for name in book.sheet_names if book.get_sheet_by_name(name).height]
        chosen = [name for name in names if sheet is None or name.strip().lower() == sheet.strip().lower()]
        if names and len(chosen) != 1:
            raise InputError(f"Choose a sheet of {path.name} with `sheet`. It has: {listing(names, 30)}.")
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
