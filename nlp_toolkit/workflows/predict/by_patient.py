"""A registry of reports, reduced to one row per patient.

A patient is positive if any report is. Every further report is one more chance of a false alarm, so the patient's
odds are the mean of their reports' odds: Bayes' rule, if any one of the reports could be the one that has the finding.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Ints
from nlp_toolkit.data.dates import parse_dates, without_time
from nlp_toolkit.data.reports import first_column, refuse_blank_patients
from nlp_toolkit.data.sources import MODEL
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, require_column
from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.models.review import REASON_NAMES, Answers, Reason

DATE_NAMES = ("date", "report_date", "report_date_time", "note_date")  # which need no option
DATE_FORMAT = "%Y-%m-%d"
SURE_OF_A_PATIENT = 0.9  # with several reports, a positive less probable than this is flagged
NEARLY_CERTAIN = 1 - 1e-9  # keeps odds finite
NO_DOUBT = len(Reason)  # sorts after every reason
PATIENTS_AT_A_TIME = 100_000  # rows that may wait to be combined, which bounds the memory


def report_facts(reports: pd.DataFrame, date: str | None, fitted: list[Fitted], answers: list[Answers]) -> pd.DataFrame:
    """What `by_patient` needs of each report. A column's name begins with how a patient's reports are combined."""
    if "patient_id" not in reports:
        raise InputError("`by_patient` needs the patient column. Name it with `patient`.")
    refuse_blank_patients(reports)
    facts = {"patient_id": reports["patient_id"].array, "date": _dates(reports, date).array, "sum reports": 1}
    for model, given in zip(fitted, answers, strict=True):
        answered = given.reason != Reason.EMPTY
        doubt = np.where(given.review, given.reason, NO_DOUBT)
        for code, name in _columns(model).items():
            positive = answered & (given.answer == code)
            probability = np.minimum(given.probability[:, code], NEARLY_CERTAIN)
            odds = probability / (1 - probability)
            facts[f"sum answered {name}"] = answered.astype(int)
            facts[f"sum odds {name}"] = np.where(answered, odds, 0)
            facts[f"max positive {name}"] = positive
            facts[f"min doubt {name}"] = doubt  # the gravest
            facts[f"max doubt of positive {name}"] = np.where(positive, doubt, 0)  # the slightest
    return pd.DataFrame(facts)


def by_patient(
    blocks: Callable[[], Iterable[pd.DataFrame]], fitted: list[Fitted], day_first: bool | None
) -> pd.DataFrame:
    """From blocks of `report_facts`. A label with named classes gets a set of columns for each class."""
    # All dates are read together, as any one of them may show whether the day or the month comes first.
    written = pd.concat(block["date"].drop_duplicates() for block in blocks())
    written = written.drop_duplicates().rename("the date")
    day_of = dict(zip(written, parse_dates(written, day_first), strict=True))
    has_dates = any(written)
    facts = _patient_facts(blocks(), day_of, fitted)

    columns = {"patient_id": facts["patient_id"], "reports": facts["sum reports"]}
    if has_dates:
        columns["first_date"] = facts["min date"].dt.strftime(DATE_FORMAT)
    for model in fitted:
        for code, name in _columns(model).items():
            answered = facts[f"sum answered {name}"]
            odds = facts[f"sum odds {name}"] / answered
            probability = odds / (1 + odds)
            reason = _reasons(facts, name, probability, model, code)
            columns[name] = facts[f"max positive {name}"].astype("Int8").mask(answered == 0)
            columns[Role.PROBABILITY.column(name)] = probability
            columns[Role.REVIEW.column(name)] = (reason != Reason.NONE).astype("int8")
            if has_dates:
                columns[Role.FIRST_DATE.column(name)] = facts[f"min date {name}"].dt.strftime(DATE_FORMAT)
            columns[Role.REASON.column(name)] = REASON_NAMES[reason]
            columns[Role.SOURCE.column(name)] = MODEL
    return pd.DataFrame(columns)


def _patient_facts(
    blocks: Iterable[pd.DataFrame], day_of: dict[str, pd.Timestamp], fitted: list[Fitted]
) -> pd.DataFrame:
    """A row a patient. Blocks are combined whenever those waiting outgrow the rest, so the work stays linear."""
    parts: list[pd.DataFrame] = []
    for block in blocks:
        days = pd.to_datetime(block["date"].map(day_of))
        parts.append(_combined(_with_dates(block, days, fitted)))
        waiting = sum(len(part) for part in parts[1:])
        if waiting > max(len(parts[0]), PATIENTS_AT_A_TIME):
            parts = [_combined(pd.concat(parts))]
    return _combined(pd.concat(parts)).reset_index(drop=True)


def _reasons(facts: pd.DataFrame, name: str, probability: pd.Series, fitted: Fitted, code: int) -> Ints:
    """A positive is flagged if every positive report is, or if one among many is too little.

    A negative is flagged with any of its reports, except that an unsure one counts only if the patient is unsure too.
    """
    several = facts[f"sum answered {name}"] > 1
    of_positive = facts[f"max doubt of positive {name}"]
    too_little = several & (probability < max(SURE_OF_A_PATIENT, fitted.calibration.cutoff))
    of_positive = of_positive.mask((of_positive == NO_DOUBT) & too_little, Reason.UNSURE)

    of_negative = facts[f"min doubt {name}"]
    gain_cutoff = fitted.review.gain_cutoff or np.inf
    low_confidence = 1 - probability < fitted.calibration.cutoff
    likely_miss = probability > gain_cutoff * fitted.shares[code]
    still_unsure = low_confidence | likely_miss
    of_negative = of_negative.mask((of_negative == Reason.UNSURE) & several & ~still_unsure, NO_DOUBT)

    doubt = np.where(facts[f"max positive {name}"], of_positive, of_negative)
    return np.where(doubt == NO_DOUBT, Reason.NONE, doubt)


def _columns(fitted: Fitted) -> dict[int, str]:
    if fitted.yes_no:
        return {1: fitted.label}
    return {code: f"{fitted.label}={name}" for code, name in enumerate(fitted.classes)}


def _dates(reports: pd.DataFrame, date: str | None) -> pd.Series:
    """As written, less any time; blank where there is no date column."""
    column = require_column(reports, date, "date") if date else first_column(reports, DATE_NAMES)
    if column is None:
        return pd.Series("", reports.index, "str")
    return without_time(as_text(reports[column]))


def _with_dates(block: pd.DataFrame, days: pd.Series, fitted: list[Fitted]) -> pd.DataFrame:
    """The facts, indexed by patient, with the day of each report and of each positive one."""
    dates = {"min date": days}
    for model in fitted:
        for name in _columns(model).values():
            dates[f"min date {name}"] = days.where(block[f"max positive {name}"])
    facts = pd.concat([block.drop(columns="date"), pd.DataFrame(dates)], axis="columns")
    return facts.set_axis(block["patient_id"].str.casefold().rename(None))


def _combined(facts: pd.DataFrame) -> pd.DataFrame:
    """A row a patient, with each column combined in the way that its name begins with."""
    patients = facts.groupby(level=0, sort=False)
    parts = [patients["patient_id"].first()]
    for way in ("sum", "min", "max"):
        names = [name for name in facts.columns if name.startswith(way)]
        parts.append(patients[names].agg(way))
    return pd.concat(parts, axis="columns")
