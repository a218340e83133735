"""One sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import check_size, open_binary, reading
from nlp_toolkit.io.delimited import Rows
from nlp_toolkit.io.files import EXCEL_CELL_LIMIT, cell_text
from nlp_toolkit.io.readers.registry import Source, reads
from nlp_toolkit.phrasing import listing

MOST_SHEETS_LISTED = 30  # keeps the message to a few lines


@reads(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
def read_workbook(source: Source) -> Iterator[Rows]:
    path = source.path
    check_size(path, path.stat().st_size)
    with open_binary(path) as file, reading(path, "a workbook"):
        cells = _chosen_cells(CalamineWorkbook.from_filelike(file), source)
    for number, row in enumerate(cells, 1):
        if any(isinstance(cell, str) and len(cell) == EXCEL_CELL_LIMIT for cell in row):
            raise InputError(
                f"Row {number} of {path.name} was cut off by Excel, which holds {EXCEL_CELL_LIMIT:,} characters "
                "in a cell. Export the reports as CSV without opening them in Excel, or remove that row."
            )
    yield [[cell_text(cell) for cell in row] for row in cells]


def _chosen_cells(book: CalamineWorkbook, source: Source) -> list[list[Any]]:
    """Of the sheet that was named, or else of the only one that is not empty."""
    filled = [name for name in book.sheet_names if _sheet(book, name).height]
    if not filled:
        return []
    chosen = filled
    if source.sheet is not None:
        chosen = [name for name in filled if name.strip().lower() == source.sheet.strip().lower()]
    if len(chosen) != 1:
        raise InputError(
            f"Choose a sheet of {source.path.name} with `sheet`. It has: {listing(filled, MOST_SHEETS_LISTED)}."
        )
    return _sheet(book, chosen[0]).to_python(skip_empty_area=False)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    """Newer versions of python-calamine warn without `load_merged_cells`, and older ones do not accept it."""
    if "load_merged_cells" in signature(book.get_sheet_by_name).parameters:
        return book.get_sheet_by_name(name, load_merged_cells=False)
    return book.get_sheet_by_name(name)
