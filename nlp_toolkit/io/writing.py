"""Tables as files, in the format that their names ask for."""

import gzip
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.files import EXCEL_CELL_LIMIT
from nlp_toolkit.io.output import staged
from nlp_toolkit.io.tables import rows_of

EXCEL_ROW_LIMIT = 1_048_575
FORMATS = (".csv", ".tsv", ".csv.gz", ".xlsx", ".parquet", ".jsonl")
WAIT_FOR_OTHER_WRITER = 10  # seconds


def check_table_path(path: str | os.PathLike[str]) -> None:
    if not str(path).lower().endswith(FORMATS) or Path(path).is_dir():
        raise InputError(f"The output must be a file whose name ends in one of: {', '.join(FORMATS)}.")


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Whole or not at all."""
    check_table_path(path)
    with staged(path, WAIT_FOR_OTHER_WRITER) as draft:
        write_blocks([table], draft)


def write_blocks(blocks: Iterable[pd.DataFrame], draft: Path) -> None:
    """Write one table to a draft. Text stays text in a spreadsheet."""
    suffix = draft.suffix.lower()
    with ExitStack() as stack:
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
    from xlsxwriter.exceptions import FileCreateError

    options = {"tmpdir": str(path.parent)}  # XlsxWriter leaves its working files behind if it fails
    try:
        with pd.ExcelWriter(path, engine="xlsxwriter", engine_kwargs={"options": options}) as writer:
            sheet = writer.book.add_worksheet("Sheet1")
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell) if cell[2] else None)
            table.to_excel(writer, sheet_name="Sheet1", index=False)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk
