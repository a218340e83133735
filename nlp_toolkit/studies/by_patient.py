"""A registry of reports, reduced to one row per patient."""

from collections.abc import Callable, Iterable

import pandas as pd

from nlp_toolkit.data.dates import parse_dates, without_time
from nlp_toolkit.data.reports import refuse_blank_patients
from nlp_toolkit.data.tables import as_text, find_column, require_column
from nlp_toolkit.errors import InputError
from nlp_toolkit.models.fitted import Fitted

DATE_NAMES = ("date", "report_date", "report_date_time", "note_date")
DATE = "(date)"


def dates_of(reports: pd.DataFrame, date: str | None) -> pd.Series:
    """As written, less any time; blank where there is no date column."""
    if "patient_id" not in reports:
        raise InputError("--by-patient needs the patient column. Name it with --patient.")
    refuse_blank_patients(reports)
    usual = next(filter(None, (find_column(reports, name) for name in DATE_NAMES)), None)
    column = require_column(reports, date, "--date") if date else usual
    written = as_text(reports[column]) if column else pd.Series("", reports.index, "str")
    return without_time(written)


def by_patient(
    blocks: Callable[[], Iterable[pd.DataFrame]], fitted: list[Fitted], day_first: bool | None
) -> pd.DataFrame:
    """A patient is positive if any report is. A label with named classes gets a set of columns for each class.

    A positive is flagged when every positive report is, and a negative when any report is.
    """
    written = pd.concat(block[DATE].drop_duplicates() for block in blocks()).drop_duplicates().rename("the date")
    days = dict(zip(written, parse_dates(written, day_first), strict=True))
    dated, whole, pending = any(written), [], 0
    for block in blocks():
        whole.append(_reduced(_facts(block, fitted, pd.to_datetime(block[DATE].map(days)))))
        if (pending := pending + len(whole[-1])) > max(len(whole[0]), 100_000):
            whole, pending = [_reduced(pd.concat(whole))], 0
    facts = _reduced(pd.concat(whole))
    columns = {"patient_id": facts["patient_id"], "reports": facts["sum"]}
    columns |= {"first_date": facts["min"].dt.strftime("%Y-%m-%d")} if dated else {}
    for name in (name[4:] for name in facts.columns if name.startswith("max ")):
        level, present = facts[f"max {name}"], facts[f"max {name}"] >= 3
        columns[name] = present.astype("Int8").mask(facts[f"max_answered {name}"] == 0)
        columns |= (
            {f"{name}_probability": facts[f"max_probability {name}"]} if f"max_probability {name}" in facts else {}
        )
        columns[f"{name}_review"] = level.isin([2, 3]).astype("int8")
        columns |= {f"{name}_first_date": facts[f"min {name}"].dt.strftime("%Y-%m-%d")} if dated else {}
    return pd.DataFrame(columns).reset_index(drop=True)


def _facts(block: pd.DataFrame, fitted: list[Fitted], days: pd.Series) -> pd.DataFrame:
    """Each column's name begins with how it is combined. Levels: 1 no, 2 doubtful no, 3 doubtful yes, 4 yes."""
    facts = {"patient_id": block["patient_id"], "sum": 1, "min": days}
    for one in fitted:
        yes_no, answer, review = one.yes_no, block[one.label], block[f"{one.label}_review"]
        for name, value in {one.label: 1}.items() if yes_no else ((f"{one.label}={own}", own) for own in one.classes):
            present = (answer == value).fillna(False).astype(bool)
            facts[f"max {name}"] = (4 - review).where(present, 1 + review)
            facts |= {f"max_answered {name}": answer.notna().astype("int8"), f"min {name}": days.where(present)}
            facts |= {f"max_probability {name}": block[f"{name}_probability"]} if yes_no else {}
    return pd.DataFrame(facts).set_axis(block["patient_id"].str.casefold().rename(None))


def _reduced(facts: pd.DataFrame) -> pd.DataFrame:
    groups, ways = facts.groupby(level=0, sort=False), facts.columns.str[:3]
    parts = (groups[list(facts.columns[ways == way])].agg(way) for way in ("sum", "min", "max"))
    return pd.concat([groups["patient_id"].first(), *parts], axis="columns")
