"""A user's own columns, made fit for a page that will be shared."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_categories, as_numbers
from nlp_toolkit.data.reports import identifying_columns
from nlp_toolkit.data.tables import require_column
from nlp_toolkit.errors import InputError
from nlp_toolkit.text.redaction import find_identifiers

FEWEST_PATIENTS, MOST_LEVELS, LONGEST_LEVEL = 5, 50, 60
POOLED = "(smaller groups)"


def shareable_column(reports: pd.DataFrame, name: str, option: str, known: Sequence[str] = ()) -> pd.Series:
    column = require_column(reports, name, option)
    if column in ("text", *identifying_columns(reports, known)):
        raise InputError(
            f"{column!r} holds text or identifiers, which stay off the page. Choose another column for {option}."
        )
    return reports[column].reset_index(drop=True)


def levels(column: pd.Series, groups: np.ndarray) -> pd.Series:
    """Small groups are pooled, and a value that looks like a name, date or number is replaced by a numbered one."""
    values = as_categories(column)
    patients = pd.Series(groups).groupby(values.to_numpy()).nunique().nlargest(MOST_LEVELS)
    shown = {
        value: f"group {number}"
        if len(value) > LONGEST_LEVEL or any(span.kind != "LOCATION" for span in find_identifiers(value))
        else value
        for number, value in enumerate(patients.index[patients >= FEWEST_PATIENTS], 1)
    }
    return values.map(shown).astype("str").fillna(POOLED).where(values.notna())


def numbers_or_levels(column: pd.Series, groups: np.ndarray) -> pd.Series:
    """A number with few values, such as a grade or a year, is a category."""
    numbers = as_numbers(column)
    return numbers if numbers is not None and numbers.nunique() > 10 else levels(column, groups)
