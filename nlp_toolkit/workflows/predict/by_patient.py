"""A registry of reports, reduced to one row per patient.

A patient is positive if any report is. Every further report is one more chance of a false alarm, so the patient's
odds are the mean of their reports' odds: Bayes' rule, if any one of the reports could be the one that has the finding.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from nlp_toolkit.data.dates import parse_dates, without_time
from nlp_toolkit.data.reports import refuse_blank_patients
from nlp_toolkit.data.sources import MODEL
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, find_column, require_column
from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.models.review import REASON_NAMES, Answers, Reason

DATE_NAMES = ("date", "report_date", "report_date_time", "note_date")
SURE_OF_A_PATIENT = 0.9  # with several reports, a positive less probable than this is flagged
NEARLY_CERTAIN = 1 - 1e-9  # keeps odds finite
NO_DOUBT = len(Reason)  # sorts after every reason
PATIENTS_AT_A_TIME = 100_000


def report_facts(reports: pd.DataFrame, date: str | None, fitted: list[Fitted], answers: list[Answers]) -> pd.DataFrame:
    """What `by_patient` needs of each report. A column's name begins with how a patient's reports are combined."""
    if "patient_id" not in reports:
        raise InputError("`by_patient` needs the patient column. Name it with `patient`.")
    refuse_blank_patients(reports)
    facts = {"patient_id": reports["patient_id"].array, "date": _dates(reports, date).array, "sum reports": 1}
    for one, own in zip(fitted, answers, strict=True):
        answered = own.reason != Reason.EMPTY
        doubt = np.where(own.review, own.reason, NO_DOUBT)
        for code, name in _columns(one).items():
            positive = answered & (own.answer == code)
            probability = np.minimum(own.probability[:, code], NEARLY_CERTAIN)
            facts[f"sum answered {name}"] = answered.astype(int)
            facts[f"sum odds {name}"] = answered * probability / (1 - probability)
            facts[f"max positive {name}"] = positive
            facts[f"min doubt {name}"] = doubt  # the gravest
            facts[f"max doubt of positive {name}"] = np.where(positive, doubt, 0)  # the slightest
    return pd.DataFrame(facts)


def by_patient(
    blocks: Callable[[], Iterable[pd.DataFrame]], fitted: list[Fitted], day_first: bool | None
) -> pd.DataFrame:
    """From blocks of `report_facts`. A label with named classes gets a set of columns for each class."""
    written = pd.concat(block["date"].drop_duplicates() for block in blocks()).drop_duplicates().rename("the date")
    days = dict(zip(written, parse_dates(written, day_first), strict=True))
    parts: list[pd.DataFrame] = []
    for block in blocks():
        parts.append(_combined(_with_dates(block, pd.to_datetime(block["date"].map(days)), fitted)))
        if sum(map(len, parts[1:])) > max(len(parts[0]), PATIENTS_AT_A_TIME):
            parts = [_combined(pd.concat(parts))]
    facts = _combined(pd.concat(parts)).reset_index(drop=True)

    dated = any(written)
    columns = {"patient_id": facts["patient_id"], "reports": facts["sum reports"]}
    if dated:
        columns["first_date"] = facts["min date"].dt.strftime("%Y-%m-%d")
    for one in fitted:
        for code, name in _columns(one).items():
            answered = facts[f"sum answered {name}"]
            odds = facts[f"sum odds {name}"] / answered
            probability = odds / (1 + odds)
            reason = _reasons(facts, name, probability, one, code)
            columns[name] = facts[f"max positive {name}"].astype("Int8").mask(answered == 0)
            columns[f"{name}_probability"] = probability
            columns[f"{name}_review"] = (reason != Reason.NONE).astype("int8")
            if dated:
                columns[f"{name}_first_date"] = facts[f"min date {name}"].dt.strftime("%Y-%m-%d")
            columns[f"{name}_reason"] = REASON_NAMES[reason]
            columns[f"{name}_source"] = MODEL
    return pd.DataFrame(columns)


def _reasons(facts: pd.DataFrame, name: str, probability: pd.Series, fitted: Fitted, code: int) -> np.ndarray:
    """A positive is flagged if every positive report is, or if one among many is too little.

    A negative is flagged with any of its reports, except that an unsure one counts only if the patient is unsure too.
    """
    several = facts[f"sum answered {name}"] > 1
    of_positive = facts[f"max doubt of positive {name}"]
    too_little = several & (probability < max(SURE_OF_A_PATIENT, fitted.calibration.cutoff))
    of_positive = of_positive.mask((of_positive == NO_DOUBT) & too_little, Reason.UNSURE)

    of_negative = facts[f"min doubt {name}"]
    gain_cutoff = fitted.review.gain_cutoff or np.inf
    still_unsure = (1 - probability < fitted.calibration.cutoff) | (probability > gain_cutoff * fitted.shares[code])
    of_negative = of_negative.mask((of_negative == Reason.UNSURE) & several & ~still_unsure, NO_DOUBT)

    doubt = np.where(facts[f"max positive {name}"], of_positive, of_negative)
    return np.where(doubt == NO_DOUBT, Reason.NONE, doubt)


def _columns(fitted: Fitted) -> dict[int, str]:
    if fitted.yes_no:
        return {1: fitted.label}
    return {code: f"{fitted.label}={name}" for code, name in enumerate(fitted.classes)}


def _dates(reports: pd.DataFrame, date: str | None) -> pd.Series:
    """As written, less any time; blank where there is no date column."""
    usual = next(filter(None, (find_column(reports, name) for name in DATE_NAMES)), None)
    column = require_column(reports, date, "date") if date else usual
    return without_time(as_text(reports[column])) if column else pd.Series("", reports.index, "str")


def _with_dates(block: pd.DataFrame, days: pd.Series, fitted: list[Fitted]) -> pd.DataFrame:
    names = [name for one in fitted for name in _columns(one).values()]
    dates = {"min date": days} | {f"min date {name}": days.where(block[f"max positive {name}"]) for name in names}
    facts = pd.concat([block.drop(columns="date"), pd.DataFrame(dates)], axis="columns")
    return facts.set_axis(block["patient_id"].str.casefold().rename(None))


def _combined(facts: pd.DataFrame) -> pd.DataFrame:
    groups = facts.groupby(level=0, sort=False)
    parts = (groups[list(facts.columns[facts.columns.str.startswith(way)])].agg(way) for way in ("sum", "min", "max"))
    return pd.concat([groups["patient_id"].first(), *parts], axis="columns")
