"""From a table's columns to a matrix of terms. Nothing here looks at the outcome."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_categories, as_numbers, is_plain
from nlp_toolkit.data.labels import BLANK
from nlp_toolkit.data.positive import NO, YES
from nlp_toolkit.data.reports import identifying_columns
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, column_key, require_column, rows_of

Array = np.ndarray
MOST_CELLS, MOST_LEVELS = 2 * 10**8, 100
MISSING = "(missing)"
BEYOND_RANGE = 0.25  # of the training range: how far outside it a number may be without a flag
_ID_NAME = re.compile(r"(?:.*_)?id|column_1|unnamed:_0")
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?[ -][^\W\d]{3,9}[ -]\d{2,4}|[^\W\d]{3,9} "
    r"\d\d?, \d{4})(?:[T ].*)?"
)


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str  # "number", "category" or "codes"
    levels: list[str] = field(default_factory=list)  # each gets a term
    reference: str | None = None
    fill: float | None = None  # for a missing number; by default the training median
    limits: list[float] | None = None  # a number outside these is unlike those in training
    masks: dict[str, str] = field(default_factory=dict)  # by lower-case level, what is shown and saved in its place

    def shown(self, level: str) -> str:
        return self.masks.get(level.casefold(), level)

    def renamed(self, new_name: Callable[[str], str], masks: dict[str, str]) -> "Variable":
        reference = self.reference and new_name(self.reference)
        return replace(self, levels=list(map(new_name, self.levels)), reference=reference, masks=masks)

    @property
    def terms(self) -> list[str]:
        return [self.name] if self.kind == "number" else [f"{self.name}={self.shown(level)}" for level in self.levels]

    def encode(self, column: pd.Series) -> tuple[Array, Array]:
        """Its terms, NaN where missing; and the rows whose value is unlike those in training."""
        if self.kind == "number":
            numbers = _yes_no(column)
            if numbers is None and (numbers := as_numbers(column)) is None:
                words = pd.to_numeric(as_text(column), errors="coerce").isna() & as_categories(column).notna()
                raise InputError(
                    f"{self.name!r} must hold numbers, and does not in {rows_of(column, words.to_numpy())}. Correct it."
                )
            low, high = self.limits or (-np.inf, np.inf)
            outside = ((numbers < low) | (numbers > high)).to_numpy()
            return (numbers if self.fill is None else numbers.fillna(self.fill)).to_numpy(float)[:, None], outside
        entries = _codes(column) if self.kind == "codes" else _categories(column)
        place = pd.Index([level.casefold() for level in self.levels]).get_indexer(entries["value"].str.casefold())
        matrix = np.zeros((len(column), len(self.levels)), np.float32)
        np.add.at(matrix, (entries.index[place >= 0], place[place >= 0]), entries["count"].to_numpy()[place >= 0])
        if self.kind == "codes":
            return matrix, np.zeros(len(column), bool)
        return matrix, (place < 0) & (entries["value"].str.casefold() != str(self.reference).casefold()).to_numpy()


def encode(variables: Sequence[Variable], table: pd.DataFrame) -> tuple[Array, Array]:
    """The matrix, and the rows that a person should check: an unfamiliar value, or most values missing."""
    if len(table) * (terms := sum(len(variable.terms) for variable in variables)) > MOST_CELLS:
        raise InputError(
            f"{len(table):,} rows of {terms:,} terms is over the limit of {MOST_CELLS:,} cells. Use fewer."
        )
    parts = [one.encode(table[require_column(table, one.name, "predictors")]) for one in variables]
    matrix = np.hstack([values for values, _ in parts], dtype=float)
    if np.nanmax(abs(matrix), initial=0) > 1e15:
        raise InputError("A predictor has a value over 1e15. Correct it, or change its unit.")
    return matrix, np.any([unknown for _, unknown in parts], axis=0) | (np.isnan(matrix).mean(axis=1) > 0.5)


def groups_of(variables: Sequence[Variable]) -> tuple[list[str], Array]:
    """What enters or leaves a model together: a number, a whole category, or one code. Names, and each term's."""
    names = [variable.name if variable.kind != "codes" else term for variable in variables for term in variable.terms]
    group, distinct = pd.factorize(np.array(names, dtype=object))
    return list(distinct), group


def choose_variables(
    table: pd.DataFrame, patients: Array, *, categorical: Sequence[str], codes: Sequence[str],
    fill: Mapping[str, float], references: Mapping[str, str],
) -> tuple[list[Variable], dict[str, str]]:  # fmt: skip
    """The usable columns, and why each other one was set aside. A level that only one patient has gets no term."""
    identifiers, variables, aside = set(identifying_columns(table, ())), [], {}
    forced = {column_key(name): kind for kind, names in (("category", categorical), ("codes", codes)) for name in names}
    fill, references = ({column_key(name): value for name, value in given.items()} for given in (fill, references))  # type: ignore[assignment,misc]
    for name, column in table.items():
        key = column_key(name)
        kind = "an identifier" if name in identifiers else forced.get(key) or _kind(column)
        if key in fill and kind != "number" or key in references and kind != "category":
            raise InputError(f"`fill` is for numbers and `references` for categories. Take {name!r} out of it.")
        if kind == "number":
            variable = Variable(str(name), kind, fill=fill.get(key))
            values = variable.encode(column)[0][:, 0]
            varies = len(pd.unique(values[~np.isnan(values)])) > 1
            variable = replace(variable, limits=_limits(Variable(str(name), kind).encode(column)[0][:, 0]))
        elif kind in ("category", "codes"):
            entries = _codes(column) if kind == "codes" else _categories(column)
            shared = pd.Series(patients[entries.index]).groupby(entries["value"].to_numpy()).nunique()
            levels, reference = list(shared.index[shared > 1]), None
            if kind == "category" and levels:
                wanted = references.get(key, shared.idxmax()).strip().casefold()
                if (reference := next((level for level in levels if level.casefold() == wanted), None)) is None:
                    raise InputError(f"The reference for {name!r} is not one of its levels. Correct `references`.")
                levels.remove(reference)
            variable, varies = Variable(str(name), kind, levels, reference), bool(levels)
        if kind in ("number", "category", "codes") and varies:
            variables.append(variable)
        else:
            aside[str(name)] = "no variation" if kind in ("number", "category", "codes") else kind
    return variables, aside


def _limits(values: Array) -> list[float] | None:
    """Rounded outwards, so that they give away no patient's value."""
    values = values[np.isfinite(values)]
    if not len(values) or not np.ptp(values):
        return None
    margin = BEYOND_RANGE * np.ptp(values)
    step = 10 ** np.floor(np.log10(margin))
    low = np.floor((values.min() - margin) / step) * step
    high = np.ceil((values.max() + margin) / step) * step
    return [float(max(low, 0) if values.min() >= 0 else low), float(high)]


def _kind(column: pd.Series) -> str:
    if _ID_NAME.fullmatch(column_key(column.name)):
        return "an identifier"
    if pd.api.types.is_numeric_dtype(column) or is_plain(as_text(column)):
        return "number"
    values = as_categories(column).dropna()
    if values.str.fullmatch(_DATE).mean() > 0.5:
        return "a date"
    listed = values.str.contains(r"[;|]|\*\d|\d\s*,\s*[A-Z]\d").any()
    remedy = " If these are categories, add `categorical`."
    if not listed and (_yes_no(column) is not None or as_numbers(column, remedy) is not None):
        unique = len(values) > 20 and values.is_unique and values.str.fullmatch(r"\d{6,}").all()
        return "an identifier" if unique else "number"
    entries = _codes(column)["value"] if listed else values
    distinct = entries.drop_duplicates()
    if distinct.str.len().max() > 80 or distinct.str.count(r"\s").mean() > 3 and len(distinct) > 10:
        return "free text"
    if not listed and len(distinct) > max(10, len(values) / 2):
        return "free text or an identifier"
    if _names_people(distinct):
        return "an identifier"
    return "codes" if listed or len(distinct) > MOST_LEVELS else "category"


def _names_people(values: pd.Series) -> bool:
    values = values.str.replace("^", ", ", regex=False)
    suspects = values[values.str.contains(r"[A-Z]\w*[.,]? +[A-Z]\w+|\d{5}|@")].head(50)
    if suspects.empty:
        return False
    from nlp_toolkit.privacy.redaction import find_identifiers

    return (
        sum(any(span.kind in ("NAME", "EMAIL", "PHONE") for span in find_identifiers(value)) for value in suspects)
        > len(suspects) / 4
    )


def _yes_no(column: pd.Series) -> pd.Series | None:
    if pd.api.types.is_numeric_dtype(column) or is_plain(as_text(column)):
        return None
    words = as_text(column).str.strip().str.casefold()
    meaning = words.map(dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)).astype(float)
    return meaning if (meaning.notna() | words.isin(BLANK)).all() else None


def _categories(column: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"value": as_categories(column).fillna(MISSING).to_numpy(), "count": 1.0})


def _codes(column: pd.Series) -> pd.DataFrame:
    """A row for each code in each cell, indexed by position. Plain codes count once; items have their quantity."""
    entries = as_text(column).reset_index(drop=True).str.split(r"[;|,]", regex=True).explode().astype("str").str.strip()
    parts = entries.str.extract(r"(?s)^(.*?)(?:\*(-?\d+\.\d+))?$")
    found = pd.DataFrame(
        {
            "row": entries.index,
            "value": as_categories(parts[0].reset_index(drop=True)),
            "count": parts[1].astype(float).to_numpy(),
        }
    )
    found = found.dropna(subset="value")
    return found[found["count"].notna() | ~found.duplicated()].fillna({"count": 1}).set_index("row")
