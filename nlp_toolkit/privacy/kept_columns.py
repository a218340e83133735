"""The columns that `redact` copies beside the text. They are judged by what they hold, as well as by their names."""

import re
from collections.abc import Sequence

import pandas as pd

from nlp_toolkit.data.labels import BLANK
from nlp_toolkit.data.reports import identifying_columns
from nlp_toolkit.data.sources import has_source, source_of
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, column_key, require_column, rows_of
from nlp_toolkit.privacy.personal import LONGEST_VALUE, personal_values
from nlp_toolkit.privacy.settings import Privacy

OLDEST_AGE = 90  # stands for itself and every greater age, as Safe Harbor asks
MOST_WORDS = 6  # in a category's name
MANY_VALUES = 40  # more than a classification has
_NUMBER = r"[+-]?\d+(?:[.,]\d+)?"
_NUMBER_THAT_IDENTIFIES = r"\d{5,}|0\d{2,}"  # a record number, a postcode, or a date as programs write it
_NUMBERS_A_PERSON = re.compile(r"(?:^|_)(?:id|nr|no|num|number|key)$")
_AGE = re.compile(r"(?:^|_)age(?:$|_(?!.*(?:day|week|month)))")


def kept_columns(reports: pd.DataFrame, keep: Sequence[str], privacy: Privacy) -> pd.DataFrame:
    """With each label goes its source, so that a model's answers are never shared as people's."""
    names = list(dict.fromkeys(require_column(reports, name, "keep") for name in keep))
    identifying = {"text", *identifying_columns(reports, privacy.known)}
    kept = {}
    for name in names:
        problem = "identifies people" if name in identifying else _problem(as_text(reports[name]).str.strip(), privacy)
        if problem:
            raise InputError(
                f"{name!r} {problem}, so it cannot be kept. Take it out of `keep`, or recode it as small numbers or "
                "plain words."
            )
        kept[name] = _with_oldest_pooled(reports[name]) if _AGE.search(column_key(name)) else reports[name]
        if has_source(reports, name) and f"{column_key(name)}_source" not in map(column_key, names):
            kept[f"{name}_source"] = source_of(reports, name)
    return pd.DataFrame(kept, index=reports.index)


def _problem(column: pd.Series, privacy: Privacy) -> str | None:
    values = column[~column.str.casefold().isin(BLANK)]
    numeric = values.str.fullmatch(_NUMBER)
    words = values[~numeric]
    distinct = values.nunique()
    if (bad := (words.str.len() > LONGEST_VALUE) | (words.str.count(r"\s+") >= MOST_WORDS)).any():
        return f"holds free text, as in {rows_of(words, bad.to_numpy())}"
    if (bad := values.str.fullmatch(_NUMBER_THAT_IDENTIFIES)).any():
        return f"holds what may be a record number or a date, as in {rows_of(values, bad.to_numpy())}"
    many_words = words.nunique() > max(MANY_VALUES, len(values) / 4)
    many_numbers = _NUMBERS_A_PERSON.search(column_key(column.name)) and distinct > min(MANY_VALUES, len(values) / 2)
    if many_words or many_numbers:
        return "tells most rows apart, as an identifier does"
    if (bad := words.isin(personal_values(words.unique().tolist(), privacy, places=True))).any():
        return f"holds what may be a name, a date or another identifier, as in {rows_of(words, bad.to_numpy())}"
    return None


def _with_oldest_pooled(ages: pd.Series) -> pd.Series:
    years = pd.to_numeric(as_text(ages).str.strip().str.replace(",", "."), errors="coerce")
    return ages.mask(years > OLDEST_AGE, OLDEST_AGE if pd.api.types.is_numeric_dtype(ages) else str(OLDEST_AGE))
