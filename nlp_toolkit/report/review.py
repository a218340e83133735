"""What the review flag did on reports that had no part in setting it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nlp_toolkit.models.review import REASON_NAMES
from nlp_toolkit.report.page import Section, in_cell, percent, shown
from nlp_toolkit.stats.metrics import share_interval
from nlp_toolkit.validation.scored import Scored


def review_table(scored: Iterable[Scored]) -> pd.DataFrame:
    """A row for each reported class. Figures after review take it that a person corrects every flagged error."""
    rows = []
    for one in scored:
        flagged = one.answers.review
        reviewed = np.where(flagged, one.codes, one.answers.answer)
        sample = one.sample
        for code, name in one.names.items():
            truth = one.codes == code
            called = one.answers.answer == code
            row = {
                "label": name,
                "model": one.model,
                "n": len(flagged),
                "flagged": flagged.sum(),
                "missed": (truth & ~called).sum(),
                "missed_flagged": (truth & ~called & flagged).sum(),
                "false_alarms": (called & ~truth).sum(),
                "false_alarms_flagged": (called & ~truth & flagged).sum(),
            }
            figures = {
                "sensitivity_after": share_interval(reviewed == code, sample, among=truth),
                "ppv_after": share_interval(truth, sample, among=reviewed == code),
                "unflagged_accuracy": share_interval(one.right, sample, among=~flagged),
            }
            for metric, values in figures.items():
                row |= dict(zip((metric, f"{metric}_low", f"{metric}_high"), values, strict=True))
            rows.append(row)
    return pd.DataFrame(rows)


def review_section(scored: Iterable[Scored], table: pd.DataFrame) -> Section:
    overall = shown(_overall_row(one, table) for one in scored)
    by_class = shown(
        {
            "Label": row["label"],
            "Misses flagged": f"{row['missed_flagged']:,} of {row['missed']:,}",
            "Sensitivity after review": _cell(row, "sensitivity_after"),
            "False alarms flagged": f"{row['false_alarms_flagged']:,} of {row['false_alarms']:,}",
            "PPV after review": _cell(row, "ppv_after"),
        }
        for _, row in table.iterrows()
    )
    words = (
        "predict flags the reports that a person should read. This is what the flag did on reports that had no part "
        "in setting it. The figures after review hold if a person reads every flagged report, and gets it right."
    )
    return Section("Reports left to a person", [words, overall, by_class])


def _overall_row(scored: Scored, table: pd.DataFrame) -> dict[str, object]:
    flagged = scored.answers.review
    reasons = pd.Series(REASON_NAMES[scored.answers.reason[flagged]]).value_counts()
    own = table[table["label"].isin(scored.names.values())].iloc[0]
    return {
        "Label": scored.label.name,
        "Model": scored.model,
        "Flagged": f"{flagged.sum():,} ({percent(flagged.mean())})",
        "Why": ", ".join(f"{count:,} {reason}" for reason, count in reasons.items()),
        "Accuracy of the rest": _cell(own, "unflagged_accuracy"),
    }


def _cell(row: pd.Series, metric: str) -> str:
    return in_cell(row[metric], row[f"{metric}_low"], row[f"{metric}_high"], 3)
