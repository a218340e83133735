"""The part of `risk`'s page about logistic regression."""

import pandas as pd

from nlp_toolkit.phrasing import counted, series
from nlp_toolkit.report.page import Section, in_words, number, p_value, shown
from nlp_toolkit.tabular.cases import RiskData
from nlp_toolkit.tabular.inference import SEPARATED
from nlp_toolkit.tabular.results import Assessed

MOST_ROWS = 120  # of the table of variables alone, which keeps the page short
MOST_SEPARATED = 12  # terms named in the summary
HIGH_VIF = 5  # the usual rule of thumb for collinearity
EVENTS_PER_TERM = 10  # and for enough events
SIGNIFICANT = 0.05
NARROW = 1.1  # limits of an odds ratio within this factor need more decimals to tell them apart


def cautions(coefficients: pd.DataFrame, events: int, terms: int) -> list[str]:
    lines = []
    separated = list(coefficients["term"][coefficients["note"] == SEPARATED])
    if separated:
        named = series(separated[:MOST_SEPARATED])
        if len(separated) > MOST_SEPARATED:
            named += " and more"
        lines.append(
            f"Alone or together, these separate the outcome perfectly: {named}. Logistic regression used Firth's "
            "penalty, and gives no odds ratio for such terms."
        )
    if events < EVENTS_PER_TERM * terms:
        lines.append(f"There are only {events / terms:.1f} events per candidate term, so the odds ratios are unstable.")
    return lines


def logistic_sections(
    data: RiskData, model: Assessed, tables: dict[str, pd.DataFrame], selected: bool
) -> list[Section]:
    coefficients = tables["coefficients"]
    formula = (
        f"With a shrinkage factor of {number(model.shrinkage, 3)} and the intercept refitted, risk = 1 "
        f"/ (1 + exp(−L)), where L = {_linear_predictor(coefficients)}."
    )
    blocks = [
        _how_to_read(data, selected),
        _terms_table(coefficients) if len(coefficients) > 1 else "No variable survived selection.",
        formula,
        _checks(coefficients, tables["interactions"]),
    ]
    return [Section("Logistic model", blocks), _univariable_section(tables["univariable"])]


def _how_to_read(data: RiskData, selected: bool) -> str:
    references = [
        f"{variable.name}={variable.shown(variable.reference)}" for variable in data.variables if variable.reference
    ]
    against = f", and against {series(references)}" if references else ""
    words = f"Odds ratios are per unit{against}."
    if selected:
        words += " After selection, their intervals and p-values are too optimistic."
    return words


def _odds_cells(row: pd.Series) -> dict[str, object]:
    if row["note"]:
        return {"Term": row["term"], "Odds ratio": row["note"], "p": ""}
    digits = 2 if row["high"] > NARROW * row["low"] else 4
    return {
        "Term": row["term"],
        "Odds ratio": in_words(row["odds_ratio"], row["low"], row["high"], digits),
        "p": p_value(row["p"]),
    }


def _terms_table(coefficients: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, row in coefficients.iloc[1:].iterrows():  # the first is the intercept
        cells = _odds_cells(row)
        cells["Shrunk coefficient"] = number(row["shrunk_coefficient"], 4)
        cells["Variance inflation"] = number(row["vif"], 1)
        rows.append(cells)
    return shown(rows)


def _linear_predictor(coefficients: pd.DataFrame) -> str:
    intercept = coefficients["shrunk_coefficient"].iloc[0]
    formula = f"{intercept:.5g}"
    for row in coefficients.iloc[1:].itertuples():
        if row.shrunk_coefficient:
            sign = "−" if row.shrunk_coefficient < 0 else "+"
            formula += f" {sign} {abs(row.shrunk_coefficient):.5g} × [{row.term}]"
    return formula


def _checks(coefficients: pd.DataFrame, interactions: pd.DataFrame) -> str:
    collinear = list(coefficients["term"][coefficients["vif"] > HIGH_VIF])
    if collinear:
        inflation = f"Variance inflation is over {HIGH_VIF} for {series(collinear)}."
    else:
        inflation = f"No variance inflation factor is over {HIGH_VIF}."
    suspect = interactions[interactions["p_adjusted"] < SIGNIFICANT]
    pairs = [f"{row.first} × {row.second}" for row in suspect.itertuples()]
    return (
        f"{inflation} Of {counted(len(interactions), 'interaction')} tested among the strongest variables, "
        f"{series(pairs) or 'none'} stood out after Benjamini–Hochberg correction. None was added to the model."
    )


def _univariable_section(univariable: pd.DataFrame) -> Section:
    words = "From the cases that have the variable."
    if len(univariable) > MOST_ROWS:
        words += f" These are the {MOST_ROWS} smallest p-values; univariable.csv has the rest."
    smallest = univariable["p"].fillna(1).nsmallest(MOST_ROWS)
    listed = univariable.loc[smallest.index.sort_values()]
    rows = (_odds_cells(row) | {"Cases": row["n"]} for _, row in listed.iterrows())
    return Section("Each variable alone", [words, shown(rows)])
