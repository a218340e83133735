"""The one reader: any supported file in, a table of strings out, indexed by row number."""

import hashlib
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from nlp_toolkit.data.files import Rows, cell_text, read_cells
from nlp_toolkit.errors import InputError, listing

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
MAX_TITLE_ROWS = 50


def read_table(
    paths: Paths, *, sheet: str | None = None, encoding: str | None = None, expect: Sequence[str] = ()
) -> pd.DataFrame:
    """Read one or several files with the same columns. Blank cells are empty strings.

    `expect` names columns that mark the header row below any title. `attrs["counts"]` lists what was set aside.
    """
    files = as_paths(paths)
    tables = [_read_one(file, sheet, encoding, {column_key(name) for name in expect}) for file in files]
    names = {column_key(name): name for name in tables[0].columns}
    for file, table in zip(files, tables, strict=True):
        if set(map(column_key, table.columns)) != set(names):
            raise InputError(f"{file.name} and {files[0].name} have different columns. Give them the same header.")
        table.columns = [names[column_key(name)] for name in table.columns]
        if len(files) > 1:
            table.index = [f"{row} of {file.name}" for row in table.index]
    whole = pd.concat(tables)
    filled = whole.apply(lambda column: column.str.strip() != "").any(axis="columns")
    if not filled.any():
        raise InputError(f"{files[0].name} has a header but no rows. Check the export.")
    whole = whole[filled.to_numpy()]
    whole.attrs["counts"] = {"Blank rows skipped": int((~filled).sum())}
    given = {"sheet": sheet, "encoding": encoding, "expect": list(expect)}
    whole.attrs["source"] = {"reader": "table", "paths": [str(file.resolve()) for file in files]} | given
    return whole


def as_paths(paths: Paths) -> list[Path]:
    files = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    for file in files:
        if not file.exists():
            raise InputError(f"There is no file {file}. Check the name and the folder.")
    if not files:
        raise InputError("Name at least one file to read.")
    return files


def column_key(name: object) -> str:
    """Names match whatever their case, and whether words are parted by spaces or underscores."""
    return re.sub(r"\s+", "_", str(name).strip().casefold())


def find_column(table: pd.DataFrame, name: str) -> str | None:
    return next((column for column in table.columns if column_key(column) == column_key(name)), None)


def require_column(table: pd.DataFrame, name: str, option: str) -> str:
    """The table's own spelling of `name`, or an error that lists the columns."""
    column = find_column(table, name)
    if column is not None:
        return column
    if any(re.search(r"^.{60}|\n|\d{4}|\.$|^\W*\d+\W*$", str(name), re.DOTALL) for name in table.columns):
        # The first row may be a patient's data, which must not be echoed.
        raise InputError(f"There is no column {name!r}. Check that the file has a header row, and check {option}.")
    raise InputError(
        f"There is no column {name!r}. Choose one with {option}. The columns are: {listing(table.columns, 60)}."
    )


def as_text(column: pd.Series) -> pd.Series:
    """Any column as strings, empty where missing."""
    if not isinstance(column.dtype, pd.StringDtype):
        column = column.astype(object).map(cell_text)
    return column.fillna("").astype("str")


def rows_of(table: pd.DataFrame | pd.Series, mask: object) -> str:
    """Where a fault is, as 'rows 4, 17': messages give places, never values."""
    labels = table.index[mask]
    if table.index.name is not None:  # a named index may hold identifiers
        labels = pd.RangeIndex(len(table))[mask]
    return f"row{'s' * (len(labels) > 1)} {listing(labels)}"


def checksum(table: pd.DataFrame) -> str:
    """SHA-256 of a table's content, the same however the file was saved."""
    digest = hashlib.sha256()
    for name in table.columns:
        digest.update("\0".join([column_key(name), *as_text(table[name]), ""]).encode())
    return digest.hexdigest()


def _read_one(path: Path, sheet: str | None, encoding: str | None, expect: set[str]) -> pd.DataFrame:
    cells = read_cells(path, sheet, encoding)
    table = cells if isinstance(cells, pd.DataFrame) else _below_header(path, cells, expect)
    if table.columns.empty:
        raise InputError(f"{path.name} is empty. Check the export.")
    table.columns = [str(name).strip() for name in table.columns]
    if (repeated := table.columns.map(column_key).duplicated()).any():
        raise InputError(f"Column {repeated.argmax() + 1} of {path.name} repeats an earlier column's name. Rename it.")
    return pd.DataFrame({name: _tidy(as_text(table[name])) for name in table.columns})


def _tidy(column: pd.Series) -> pd.Series:
    """One kind of line break, and no apostrophe that was only there to stop a spreadsheet formula."""
    for pattern, replacement in ((r"(?:_x000[dD]_|\r)+\n?", "\n"), (r"^'([=+\-@\t])", r"\1")):
        if column.str.contains(pattern.replace("([", "(?:[")).any():
            column = column.str.replace(pattern, replacement, regex=True)
    return column


def _below_header(path: Path, rows: Rows, expect: set[str]) -> pd.DataFrame:
    def header_score(row: list[str]) -> tuple[int, int]:
        return len(expect & set(map(column_key, row))), sum(bool(cell.strip()) for cell in row)

    if not any(map(any, rows)):
        return pd.DataFrame()
    top = max(range(min(len(rows), MAX_TITLE_ROWS)), key=lambda position: header_score(rows[position]))
    header, width = rows[top], len(rows[top])
    while not any(rows[-1]):
        rows.pop()
    named = max((position + 1 for position, name in enumerate(header) if name.strip()), default=0)
    body = rows[top + 1 :]
    for number, row in enumerate(body, top + 2):
        if len(row) != width:
            if any(map(str.strip, row[width:])) or (len(row) < named and any(map(str.strip, row))):
                raise InputError(
                    f"Row {number} of {path.name} has {len(row)} cell{'s' * (len(row) > 1)} where the header has "
                    f"{width}. Remove any footer, put text with separators or line breaks in quotation marks, "
                    "or save the file as .xlsx."
                )
            row[:] = (row + [""] * width)[:width]
    table = pd.DataFrame(body, index=range(top + 2, len(rows) + 1), columns=range(width), dtype="str")
    used = [position for position in range(width) if header[position].strip() or (table[position] != "").any()]
    return table[used].set_axis([header[i].strip() or f"column_{i + 1}" for i in used], axis="columns")
