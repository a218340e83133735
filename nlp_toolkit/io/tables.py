"""The one reader: any supported file in, a table of strings out, indexed by row number."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import check_size
from nlp_toolkit.io.delimited import Rows
from nlp_toolkit.io.files import cell_text, read_cells
from nlp_toolkit.phrasing import listing

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
MAX_TITLE_ROWS = 50


def read_table(
    paths: Paths, *, sheet: str | None = None, encoding: str | None = None, expect: Sequence[str] = ()
) -> pd.DataFrame:
    """Read one or several files with the same columns. Blank cells are empty strings.

    `expect` names columns that mark the header row below any title. `attrs["counts"]` lists what was set aside.
    """
    files, blocks, size = as_paths(paths), [], 0
    for file in files:
        check_size(file, file.stat().st_size)
    for block in table_blocks(files, sheet, encoding, expect):
        blocks.append(block)
        check_size(files[-1], size := size + block.attrs["size"])
    whole = pd.concat(blocks)
    whole = whole.drop(columns=[name for name in blocks[0].attrs["unnamed"] if (whole[name] == "").all()])
    whole.attrs = {"counts": {"Blank rows skipped": sum(block.attrs["blank"] for block in blocks)}}
    given = {"sheet": sheet, "encoding": encoding, "expect": list(expect)}
    whole.attrs["source"] = {"reader": "table", "paths": [str(file.resolve()) for file in files]} | given
    return whole


def table_blocks(
    files: list[Path], sheet: str | None, encoding: str | None, expect: Sequence[str]
) -> Iterator[pd.DataFrame]:
    """The same table a block at a time, in bounded memory where the format allows."""
    names, rows = dict[str, str](), 0
    for file in files:
        for table in _blocks_of(file, sheet, encoding, set(map(column_key, expect))):
            unnamed, names = table.attrs.get("unnamed", []), names or {column_key(name): name for name in table.columns}
            if set(map(column_key, table.columns)) != set(names):
                raise InputError(f"{file.name} and {files[0].name} have different columns. Give them the same header.")
            table.columns = [names[column_key(name)] for name in table.columns]
            if len(files) > 1:
                table.index = [f"{row} of {file.name}" for row in table.index]
            blank = np.ones(len(table), bool)
            for _, column in table.items():
                if blank.any():
                    blank &= (column.str.strip() == "").to_numpy()
            table = table[~blank] if blank.any() else table
            table.attrs = {"unnamed": unnamed, "blank": int(blank.sum()), "size": int(table.memory_usage().sum())}
            rows += len(table)
            yield table
    if not rows:
        raise InputError(f"{files[0].name} {'has a header but no rows' if names else 'is empty'}. Check the export.")


def as_paths(paths: Paths) -> list[Path]:
    files = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    for file in files:
        if not file.exists():
            raise InputError(f"There is no file {file}. Check the name and the folder.")
    if not files:
        raise InputError("Name at least one file to read.")
    return files


@lru_cache(2**16)
def column_key(name: object) -> str:
    """Names match whatever their case, and whether words are parted by spaces or underscores."""
    return re.sub(r"\s+", "_", str(name).strip().casefold())


def find_column(table: pd.DataFrame, name: str) -> str | None:
    if name in table.columns:
        return name
    return next((column for column in table.columns.tolist() if column_key(column) == column_key(name)), None)


def require_column(table: pd.DataFrame, name: str, option: str) -> str:
    """The table's own spelling of `name`, or an error that lists the columns."""
    column = find_column(table, name)
    if column is not None:
        return column
    if any(re.search(r"^.{60}|\n|\d{4}|\.$|^\W*\d+\W*$", str(name), re.DOTALL) for name in table.columns):
        # The first row may be a patient's data, which must not be echoed.
        raise InputError(f"There is no column {name!r}. Check that the file has a header row, and check `{option}`.")
    raise InputError(
        f"There is no column {name!r}. Choose one with `{option}`. The columns are: {listing(table.columns, 60)}."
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
        digest.update("\0".join([column_key(name), *as_text(table[name]).to_numpy(), ""]).encode())
    return digest.hexdigest()


def _blocks_of(path: Path, sheet: str | None, encoding: str | None, expect: set[str]) -> Iterator[pd.DataFrame]:
    def header_score(row: list[str]) -> tuple[int, int]:
        filled = [bool(cell.strip()) for cell in row]
        # R and pandas leave the header of their row numbers blank.
        return len(expect & set(map(column_key, row))), sum(filled) + (
            len(row) > 1 and all(filled[1:]) and not filled[0]
        )

    header, number, unnamed = list[str](), 1, list[str]()
    for cells in read_cells(path, sheet, encoding):
        if isinstance(cells, pd.DataFrame):
            names, columns = [str(name).strip() for name in cells.columns], [as_text(own) for _, own in cells.items()]
        else:
            if not header:
                top = max(range(min(len(cells), MAX_TITLE_ROWS)), key=lambda at: header_score(cells[at]), default=0)
                if not any(map(any, cells[top : top + 1])):
                    return
                header, cells, number = [name.strip() for name in cells[top]], cells[top + 1 :], top + 2
                names = [name or f"column_{place}" for place, name in enumerate(header, 1)]
                unnamed = [name for name, written in zip(names, header, strict=True) if not written]
            _even_out(path, cells, header, number)
            index = pd.RangeIndex(number, number := number + len(cells))
            columns = [
                pd.Series(values, index, "str") for values in list(zip(*cells, strict=True)) or [()] * len(names)
            ]
        if (repeated := pd.Index(map(column_key, names)).duplicated()).any():
            raise InputError(
                f"Column {repeated.argmax() + 1} of {path.name} repeats an earlier column's name. Rename it."
            )
        if names:
            table = pd.DataFrame(dict(zip(names, map(_tidy, columns), strict=True)))
            table.attrs["unnamed"] = unnamed
            yield table


def _tidy(column: pd.Series) -> pd.Series:
    """One kind of line break, and no apostrophe that was only there to stop a spreadsheet formula."""
    data = b"".join(chunk.buffers()[2] or b"" for chunk in pa.chunked_array(pa.array(column.array)).chunks)
    if b"\r" in data or b"_" in data and b"_x000" in data:  # far quicker than a regular expression
        column = column.str.replace(r"(?:_x000[dD]_|\r)+\n?", "\n", regex=True)
    if b"'" in data and column.str.startswith("'").any():
        column = column.str.replace(r"^'([=+\-@\t])", r"\1", regex=True)
    return column


def _even_out(path: Path, rows: Rows, header: list[str], first: int) -> None:
    """Rows may differ from the header in length only by empty cells."""
    width, named = len(header), max(place for place, name in enumerate(header, 1) if name or place == 1)
    for number, row in enumerate(rows, first):
        if len(row) != width:
            if any(map(str.strip, row[width:])) or (len(row) < named and any(map(str.strip, row))):
                raise InputError(
                    f"Row {number} of {path.name} has {len(row)} cell{'s' * (len(row) > 1)} where the header has "
                    f"{width}. Remove any footer, put text with separators or line breaks in quotation marks, "
                    "or save the file as .xlsx."
                )
            row[:] = (row + [""] * width)[:width]
