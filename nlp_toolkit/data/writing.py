"""Write tables and folders whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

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
    """Write in the format that the name asks for. Text stays text in a spreadsheet."""
    check_table_path(path)
    suffix = Path(path).suffix.lower()
    with staged(path) as draft:
        if suffix == ".parquet":
            table.to_parquet(draft, index=False)
        elif suffix == ".jsonl":
            table.to_json(draft, orient="records", lines=True, force_ascii=False)
        elif suffix == ".xlsx":
            _write_workbook(table, draft)
        else:
            safe = pd.DataFrame({name: _no_formulas(column) for name, column in table.items()})
            safe.columns = _no_formulas(table.columns.to_series())
            safe.to_csv(draft, index=False, sep="\t" if suffix == ".tsv" else ",", lineterminator="\n")


def _no_formulas(column: pd.Series) -> pd.Series:
    """A leading apostrophe stops a spreadsheet from running a cell. Our reader takes it off again."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    text = column.astype("str")
    risky = text.str.contains(r"^[=+\-@\t]") & ~text.str.fullmatch(r"[+-]?\d+(?:\.\d+)?")
    return text.mask(risky, "'" + text) if risky.any() else text


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) > EXCEL_ROW_LIMIT:
        raise InputError(f"Excel holds {EXCEL_ROW_LIMIT:,} rows, and there are {len(table):,}. Write a .csv file.")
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
