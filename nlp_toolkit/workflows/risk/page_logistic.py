"""The part of `risk`'s page about logistic regression."""

import pandas as pd

from nlp_toolkit.phrasing import counted, series
from nlp_toolkit.report.page import Section, in_words, number, p_value, shown
from nlp_toolkit.tabular.cases import RiskData
from nlp_toolkit.tabular.inference import SEPARATED
from nlp_toolkit.tabular.results import Assessed

MOST_ROWS, HIGH_VIF, EVENTS_PER_TERM = 120, 5, 10


def cautions(coefficients: pd.DataFrame, events: int, terms: int) -> list[str]:
    lines = []
    if separated := list(coefficients["term"][coefficients["note"] == SEPARATED]):
        lines.append(
            "Alone or together, these separate the outcome perfectly: "
            f"{series(separated[:12])}{' and more' * (len(separated) > 12)}. Logistic "
            "regression used Firth's penalty, and gives no odds ratio for such terms."
        )
    if events < EVENTS_PER_TERM * terms:
        lines.append(f"There are only {events / terms:.1f} events per candidate term, so the odds ratios are unstable.")
    return lines


def logistic_sections(data: RiskData, one: Assessed, tables: dict[str, pd.DataFrame], selected: bool) -> list[Section]:
    def odds(row: pd.Series) -> dict[str, object]:
        if row["note"]:
            return {"Term": row["term"], "Odds ratio": row["note"], "p": ""}
        digits = 2 if row["high"] > 1.1 * row["low"] else 4
        return {
            "Term": row["term"],
            "Odds ratio": in_words(row["odds_ratio"], row["low"], row["high"], digits),
            "p": p_value(row["p"]),
        }

    alone, model, pairs = tables["univariable"], tables["coefficients"], tables["interactions"]
    references = [
        f"{variable.name}={variable.shown(variable.reference)}" for variable in data.variables if variable.reference
    ]
    formula = f"{model['shrunk_coefficient'].iloc[0]:.5g}" + "".join(
        f" {'-' if row.shrunk_coefficient < 0 else '+'} {abs(row.shrunk_coefficient):.5g} × [{row.term}]"
        for row in model.iloc[1:].itertuples()
        if row.shrunk_coefficient
    )
    collinear, suspect = list(model["term"][model["vif"] > HIGH_VIF]), pairs[pairs["p_adjusted"] < 0.05]
    checks = (
        (
            f"Variance inflation is over {HIGH_VIF} for {series(collinear)}."
            if collinear
            else f"No variance inflation factor is over {HIGH_VIF}."
        )
        + f" Of {counted(len(pairs), 'interaction')} tested among the strongest variables, "
        + (series([f"{row.first} × {row.second}" for row in suspect.itertuples()]) if len(suspect) else "none")
        + " stood out after Benjamini–Hochberg correction. None was added to the model."
    )
    rows = (
        odds(row)
        | {"Shrunk coefficient": number(row["shrunk_coefficient"], 4), "Variance inflation": number(row["vif"], 1)}
        for _, row in model.iloc[1:].iterrows()
    )
    return [
        Section(
            "Logistic model",
            [
                "Odds ratios are per unit"
                + (f", and against {series(references)}." if references else ".")
                + " After selection, their intervals and p-values are too optimistic." * selected,
                shown(rows) if len(model) > 1 else "No variable survived selection.",
                (
                    f"With a shrinkage factor of {number(one.shrinkage, 3)} and the intercept refitted, risk = 1 "
                    f"/ (1 + exp(−L)), where L = {formula.replace(' - ', ' − ')}."
                ),
                checks,
            ],
        ),
        Section(
            "Each variable alone",
            [
                "From the cases that have the variable."
                + f" These are the {MOST_ROWS} smallest p-values; univariable.csv has the rest."
                * (len(alone) > MOST_ROWS),
                shown(
                    odds(row) | {"Cases": row["n"]}
                    for _, row in alone.loc[alone["p"].fillna(1).nsmallest(MOST_ROWS).index.sort_values()].iterrows()
                ),
            ],
        ),
    ]
