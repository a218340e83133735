"""What the review flag did on reports that had no part in setting it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nlp_toolkit.models.review import REASON_NAMES
from nlp_toolkit.report.page import Section, in_cell, percent, shown
from nlp_toolkit.stats.metrics import share_interval
from nlp_toolkit.stats.resampling import Bootstrap
from nlp_toolkit.validation.scored import Scored

DECIMALS = 3  # as in the page's other tables of metrics


def review_table(scored: Iterable[Scored]) -> pd.DataFrame:
    """A row for each reported class. Figures after review take it that a person corrects every flagged error."""
    rows = []
    for result in scored:
        sample = result.sample
        for code, name in result.names.items():
            row = {"label": name, "model": result.model}
            rows.append(row | _error_counts(result, code) | _after_review(result, code, sample))
    return pd.DataFrame(rows)


def review_section(scored: Iterable[Scored], table: pd.DataFrame) -> Section:
    overall = shown(_overall_row(result, table) for result in scored)
    by_class = shown(_class_row(row) for _, row in table.iterrows())
    words = (
        "predict flags the reports that a person should read. This is what the flag did on reports that had no part "
        "in setting it. The figures after review hold if a person reads every flagged report, and gets it right."
    )
    return Section("Reports left to a person", [words, overall, by_class])


def _error_counts(scored: Scored, code: int) -> dict[str, int]:
    flagged = scored.answers.review
    truth = scored.codes == code
    called = scored.answers.answer == code
    missed = truth & ~called
    false_alarms = called & ~truth
    return {
        "n": len(flagged),
        "flagged": int(flagged.sum()),
        "missed": int(missed.sum()),
        "missed_flagged": int((missed & flagged).sum()),
        "false_alarms": int(false_alarms.sum()),
        "false_alarms_flagged": int((false_alarms & flagged).sum()),
    }


def _after_review(scored: Scored, code: int, sample: Bootstrap) -> dict[str, float]:
    flagged = scored.answers.review
    truth = scored.codes == code
    corrected = np.where(flagged, scored.codes, scored.answers.answer)
    called = corrected == code
    intervals = {
        "sensitivity_after": share_interval(called, sample, among=truth),
        "ppv_after": share_interval(truth, sample, among=called),
        "unflagged_accuracy": share_interval(scored.right, sample, among=~flagged),
    }
    figures = {}
    for metric, (estimate, low, high) in intervals.items():
        figures[metric] = estimate
        figures[f"{metric}_low"] = low
        figures[f"{metric}_high"] = high
    return figures


def _class_row(row: pd.Series) -> dict[str, object]:
    return {
        "Label": row["label"],
        "Misses flagged": f"{row['missed_flagged']:,} of {row['missed']:,}",
        "Sensitivity after review": _cell(row, "sensitivity_after"),
        "False alarms flagged": f"{row['false_alarms_flagged']:,} of {row['false_alarms']:,}",
        "PPV after review": _cell(row, "ppv_after"),
    }


def _overall_row(scored: Scored, table: pd.DataFrame) -> dict[str, object]:
    flagged = scored.answers.review
    reasons = pd.Series(REASON_NAMES[scored.answers.reason[flagged]]).value_counts()
    first_class = table[table["label"].isin(scored.names.values())].iloc[0]  # accuracy is the same for all
    return {
        "Label": scored.label.name,
        "Model": scored.model,
        "Flagged": f"{flagged.sum():,} ({percent(flagged.mean())})",
        "Why": ", ".join(f"{count:,} {reason}" for reason, count in reasons.items()),
        "Accuracy of the rest": _cell(first_class, "unflagged_accuracy"),
    }


def _cell(row: pd.Series, metric: str) -> str:
    return in_cell(row[metric], row[f"{metric}_low"], row[f"{metric}_high"], DECIMALS)
