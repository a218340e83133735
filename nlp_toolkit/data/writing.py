"""Write tables and folders whole or not at all."""

import gzip
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from nlp_toolkit.data.files import EXCEL_CELL_LIMIT
from nlp_toolkit.data.tables import rows_of
from nlp_toolkit.errors import InputError

EXCEL_ROW_LIMIT = 1_048_575
UNFINISHED = ".unfinished-"
FORMATS = (".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet", ".jsonl")


@contextmanager
def staged(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write a file or folder to. It moves to `target` only when the block ends well.

    A folder that exists already keeps its other files.
    """
    final = Path(target).resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=final if final.is_dir() else final.parent) as scratch:
        draft = Path(scratch, final.name)
        yield draft
        _move(draft, final)


def contents(folder: Path) -> list[str]:
    """The names in a folder, apart from hidden files and what a killed run left behind."""
    return [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")]


def _move(draft: Path, final: Path) -> None:
    if draft.is_dir() and final.is_dir():
        for entry in list(draft.iterdir()):
            _move(entry, final / entry.name)
    else:
        draft.replace(final)


def check_table_path(path: str | os.PathLike[str]) -> None:
    if not str(path).lower().endswith(FORMATS) or Path(path).is_dir():
        raise InputError(f"The output must be a file whose name ends in one of: {', '.join(FORMATS)}.")


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    write_blocks([table], path)


def write_blocks(blocks: Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write one table in the format that the name asks for. Text stays text in a spreadsheet."""
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    with staged(path) as draft, ExitStack() as stack:
        if suffix == ".xlsx":
            _write_workbook(blocks, draft)
            return
        file: Any = stack.enter_context((gzip.open if suffix == ".gz" else open)(draft, "wb"))
        for number, table in enumerate(blocks):
            if suffix == ".parquet":
                from pyarrow.parquet import ParquetWriter

                data = pa.Table.from_pandas(table, preserve_index=False)
                file = file if number else stack.enter_context(ParquetWriter(file, data.schema))
                file.write_table(data.cast(file.schema))
            elif suffix == ".jsonl":
                file.write(table.to_json(orient="records", lines=True, force_ascii=False, double_precision=15).encode())
            else:
                separator = "\t" if suffix == ".tsv" else ","
                if not number:
                    _write_rows(pd.DataFrame([table.columns], dtype="str"), file, separator)
                _write_rows(table, file, separator)


def _write_rows(table: pd.DataFrame, file: Any, separator: str) -> None:
    """Arrow formats numbers many times faster than pandas does. It quotes all text or none."""
    columns = [_no_formulas(column) for _, column in table.items()]
    data = pa.Table.from_arrays(list(map(pa.array, columns)), list(map(str, range(len(columns)))))
    text = (column for column in columns if not pd.api.types.is_numeric_dtype(column))
    quoting = "needed" if any(column.str.contains(r'[",;|\t\r\n]').any() for column in text) else "none"
    csv.write_csv(data, file, csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting))


def _no_formulas(column: pd.Series) -> pd.Series:
    """A leading apostrophe stops a spreadsheet from running a cell. Our reader takes it off again."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype("str")
    if not (risky := text.str.contains(r"^[=+\-@\t]")).any():
        return text
    return text.mask(risky & ~text.str.fullmatch(r"[+-]?\d+(?:\.\d+)?"), "'" + text)


def _write_workbook(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    parts, rows = [], 0
    for block in blocks:
        parts.append(block)
        if (rows := rows + len(block)) > EXCEL_ROW_LIMIT:
            raise InputError(f"Excel holds {EXCEL_ROW_LIMIT:,} rows, and there are more. Write a .csv file.")
    table = pd.concat(parts)
    for name, column in table.items():
        if (long := (column.astype("str").str.len() > EXCEL_CELL_LIMIT).to_numpy()).any():
            raise InputError(
                f"Excel would cut off {name!r} in {rows_of(table, long)} at {EXCEL_CELL_LIMIT:,} characters. "
                "Write a .csv or .parquet file."
            )
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else None)
        table.to_excel(writer, sheet_name="Sheet1", index=False)
