"""Dates as exports spell them, without guessing between day and month."""

import pandas as pd

from nlp_toolkit.data.tables import rows_of
from nlp_toolkit.errors import InputError

EXCEL_EPOCH = pd.Timestamp("1899-12-30")


def without_time(column: pd.Series) -> pd.Series:
    return column.str.strip().str.replace(r"(?:T|\s+)\d\d?:\d\d.*", "", regex=True)


def parse_dates(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Calendar days, missing where blank. The column must show which of 01/02 is the day, or be told."""
    text = without_time(column)
    parts = text.str.extract(r"^(\d\d?)[./-](\d\d?)[./-]\d{2,4}$").astype(float)
    must_be_day = (parts > 12).any()
    if day_first is None and must_be_day.sum() != 1 and (parts[0] != parts[1])[parts[0].notna()].any():
        raise InputError(
            f"The dates in {column.name!r} could have the day or the month first. Add --day-first or --month-first."
        )
    day_first = bool(must_be_day[0]) if day_first is None else day_first
    numeric, serial = parts[0].notna(), text.str.fullmatch(r"\d{5}(?:\.\d+)?")
    dates = pd.to_datetime(text.where(numeric), format="mixed", dayfirst=day_first, errors="coerce")
    dates = dates.where(~(parts[int(day_first)] > 12))  # pandas would silently swap these
    dates = dates.fillna(pd.to_datetime(text.where(~numeric & ~serial), format="mixed", errors="coerce"))
    dates = dates.fillna(EXCEL_EPOCH + pd.to_timedelta(pd.to_numeric(text.where(serial)) // 1, unit="D"))
    if (bad := (dates.isna() & (text != "")).to_numpy()).any():
        raise InputError(f"{column.name!r} is not a date in {rows_of(column, bad)}. Write it as YYYY-MM-DD.")
    return dates
