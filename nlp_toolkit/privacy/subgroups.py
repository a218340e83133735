"""A user's own columns, made fit for a page that will be shared."""

import pandas as pd

from nlp_toolkit.arrays import Ints
from nlp_toolkit.data.columns import as_numbers
from nlp_toolkit.data.reports import identifying_columns
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import find_column, require_column
from nlp_toolkit.privacy.masks import MOST_LEVELS, Masks

FEWEST_PATIENTS = 5  # in a group that is shown by name; a smaller one could point to a person
MOST_CATEGORIES = 10  # a number with more values than this is a measurement
POOLED = "(smaller groups)"


def shareable_column(reports: pd.DataFrame, name: str, option: str, masks: Masks) -> pd.Series:
    """The column that the setting `option` names, unless it holds text or identifiers."""
    column = require_column(reports, name, option)
    known = [known_name for known_name in masks.privacy.known if find_column(reports, known_name)]
    if column in ("text", *identifying_columns(reports, known)):
        raise InputError(
            f"{column!r} holds text or identifiers, which stay off the page. Choose another column for `{option}`."
        )
    return reports[column].reset_index(drop=True)


def levels(column: pd.Series, groups: Ints, masks: Masks) -> pd.Series:
    """Small groups are pooled, and a value that could identify a person is masked."""
    values = masks.applied(column)
    patients_per_level = pd.Series(groups).groupby(values.to_numpy()).nunique()
    largest = patients_per_level.nlargest(MOST_LEVELS)
    shown = largest.index[largest >= FEWEST_PATIENTS]
    return values.where(values.isin(shown) | values.isna(), POOLED)


def numbers_or_levels(column: pd.Series, groups: Ints, masks: Masks) -> pd.Series:
    """A number with few values, such as a grade or a year, is a category."""
    numbers = as_numbers(column)
    if numbers is not None and numbers.nunique() > MOST_CATEGORIES:
        return numbers
    return levels(column, groups, masks)
