"""What the readers and the writer agree on about the cells of a file."""

from datetime import datetime, time

import pandas as pd

EXCEL_CELL_LIMIT = 32_767  # characters; Excel drops the rest without a word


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
