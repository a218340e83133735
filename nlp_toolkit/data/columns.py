"""Tell a column of numbers from a column of categories."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nlp_toolkit.data.labels import BLANK
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, rows_of

_GROUPED = r"[+-]?[1-9]\d{{0,2}}(?:\{0}\d{{3}})+(?:\{1}\d+)?"  # thousands mark, decimal mark


def as_categories(column: pd.Series) -> pd.Series:
    """Missing where blank. Values that differ in case or spacing take their commonest spelling."""
    written = as_text(column).str.strip()
    keys = written.str.casefold().str.replace(r"\s+", " ", regex=True)
    commonest = pd.DataFrame({"key": keys, "spelling": written}).value_counts().reset_index().drop_duplicates("key")
    return keys.map(commonest.set_index("key")["spelling"]).where(~keys.isin(BLANK)).rename(column.name)


def is_plain(text: pd.Series) -> bool:
    """Whether every cell is blank or a short number as programs write it, which is quick to tell and to read."""
    return bool(pc.all(pc.match_substring_regex(pa.array(text), r"^(?:-?(?:0|[1-9]\d{0,4})(?:\.\d+)?)?$")).as_py())


def as_numbers(column: pd.Series, remedy: str | None = None) -> pd.Series | None:
    """Floats, missing where blank; or None for categories. Decimal commas are read, and codes such as 007 are not.

    A few words among many numbers are an error. So is any minority of words, where there is a `remedy` to offer.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    text = as_text(column)
    if is_plain(text):
        return pd.Series(
            np.asarray(pc.cast(pc.replace_substring_regex(pa.array(text), "^$", "nan"), "float64")),
            column.index,
            name=column.name,
        )
    text = text.str.strip()
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.mask(
        text.str.fullmatch(r"[+-]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?"), text.str.replace(r"[ '’]", "", regex=True)
    )
    text = text.where(~text.str.casefold().isin(BLANK | {"."}))
    if text.str.fullmatch(r"0\d+").any():
        return None
    commas, points = text[text.str.contains(",", regex=False)], text[text.str.contains(".", regex=False)]
    if len(commas) and commas.str.fullmatch(_GROUPED.format(",", ".")).all():
        if not len(points) and commas.str.count(",").max() == 1:
            raise InputError(
                f"The commas in {column.name!r} could mark thousands or decimals, as in "
                f"{rows_of(text, text.isin(commas))}. Save the column without thousands marks, and with decimal "
                "points."
            )
        text = text.str.replace(",", "")
    elif len(commas):
        grouped = points.str.fullmatch(_GROUPED.format(".", ",")).all()
        text = (text.str.replace(".", "") if grouped else text).str.replace(",", ".")
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    stray = (text.notna() & ~(numbers.abs() < float("inf"))).to_numpy()
    if not stray.any():
        return numbers
    plainly_numbers = numbers.nunique() > 10 or stray.sum() < 5 and stray.mean() < 0.05
    minority, placeholders = (
        stray.mean() < 0.5 * text.notna().mean(),
        text[stray].nunique() <= 3 < numbers.nunique() / 3,
    )
    if placeholders or minority and (plainly_numbers or remedy is not None):
        raise InputError(
            f"{column.name!r} holds numbers, but not in {rows_of(column, stray)}. Correct that, or leave it blank."
            + (remedy or "")
        )
    return None
