"""A paper's first table: do the parts of a study differ in the patients' characteristics?"""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Floats

Row = dict[str, object]
FEWEST_FOR_NORMALITY = 4  # pingouin's Shapiro-Wilk test needs so many in each part


def baseline_table(characteristics: pd.DataFrame, part: pd.Series) -> pd.DataFrame:
    """One row per number or category level, with a test and the largest standardised difference between two parts.

    Float columns are numbers and others are categories. `part` is categorical.
    """
    rows: list[Row] = [
        {"characteristic": "n"} | {name: f"{count:,}" for name, count in part.value_counts(sort=False).items()}
    ]
    for name, column in characteristics.items():
        data = pd.DataFrame({"value": column, "part": part}).dropna()
        data["part"] = data["part"].cat.remove_unused_categories()
        testable = data["part"].nunique() > 1 and data["value"].nunique() > 1
        with warnings.catch_warnings(action="ignore"):
            rows += (_numbers if column.dtype.kind == "f" else _categories)(str(name), data, testable)
        if column.isna().any():
            rows.append(
                {"characteristic": f"{name}: missing"} | column.isna().groupby(part).sum().astype(str).to_dict()
            )
    columns = ["characteristic", *part.cat.categories, "method", "p", "standardised_difference"]
    return pd.DataFrame(rows).reindex(columns=columns)


def _numbers(name: str, data: pd.DataFrame, testable: bool) -> list[Row]:
    """ANOVA where every part passes the Shapiro-Wilk test, and otherwise Kruskal-Wallis."""
    import pingouin

    parts = data.groupby("part")["value"]
    enough = testable and parts.size().min() >= FEWEST_FOR_NORMALITY
    normal = enough and pingouin.normality(data, dv="value", group="part")["normal"].all()
    if normal:
        row: Row = {part: f"{values.mean():.4g} ({values.std():.3g})" for part, values in parts}
    else:
        row = {part: "{:.4g} ({:.4g} to {:.4g})".format(*values.quantile([0.5, 0.25, 0.75])) for part, values in parts}
    row["characteristic"] = f"{name}, {'mean (SD)' if normal else 'median (quartiles)'}"
    if testable:
        result = (pingouin.anova if normal else pingouin.kruskal)(data=data, dv="value", between="part")
        pairs = combinations([values for _, values in parts], 2)
        gaps = [_mean_difference(first, second) for first, second in pairs]
        row |= {"method": "ANOVA" if normal else "Kruskal-Wallis", "p": result["p_unc"].iloc[0]}
        row["standardised_difference"] = max(gaps)
    return [row]


def _categories(name: str, data: pd.DataFrame, testable: bool) -> list[Row]:
    import pingouin

    counts = pd.crosstab(data["value"], data["part"])
    shares = counts / counts.sum()
    heading: Row = {"characteristic": f"{name}, n (%)"}
    if testable:
        tests = pingouin.chi2_independence(data, "value", "part", correction=False)[2].set_index("test")
        gap = max(
            _share_difference(shares[first].to_numpy(), shares[second].to_numpy())
            for first, second in combinations(shares, 2)
        )
        heading |= {"method": "chi-square", "p": tests.loc["pearson", "pval"], "standardised_difference": gap}
    levels: list[Row] = [
        {"characteristic": f"{name}: {level}"}
        | {part: f"{count:,} ({shares.loc[level, part]:.1%})" for part, count in row.items()}
        for level, row in counts.iterrows()
    ]
    return [heading, *levels]


def _mean_difference(first: pd.Series, second: pd.Series) -> float:
    """In pooled standard deviations."""
    pooled_variance = (first.var() + second.var()) / 2
    return abs(first.mean() - second.mean()) / np.sqrt(pooled_variance)


def _share_difference(first: Floats, second: Floats) -> float:
    """Yang and Dalton's standardised difference (2012), which for two levels is the usual one."""
    if not (first * second).any():
        return np.inf
    covariance = sum(np.diag(shares) - np.outer(shares, shares) for shares in (first, second)) / 2
    difference = first - second
    squared_distance = float(difference @ np.linalg.pinv(covariance) @ difference)
    return float(np.sqrt(max(squared_distance, 0)))
