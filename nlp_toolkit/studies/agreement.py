"""`agreement`: how far raters agree, and their consensus."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_numbers
from nlp_toolkit.data.ratings import Ratings, adjudication_table, consensus_table, read_ratings
from nlp_toolkit.errors import InputError
from nlp_toolkit.report.result import Result
from nlp_toolkit.stats import agreement as statistics
from nlp_toolkit.stats.resampling import bootstrap, interval, wilson
from nlp_toolkit.studies.agreement_page import describe, page_names
from nlp_toolkit.studies.settings import Names, Seed, study


@study
def agreement(
    ratings: pd.DataFrame,
    *,
    id: str | None = None,
    rater: str | None = None,
    labels: Names = (),
    order: Names = (),
    level: Literal["nominal", "ordinal", "interval", "ratio"] = "nominal",
    seed: Seed = 0,
) -> Result:
    """`ratings` has one row per rating (give `rater` and `labels`) or one column per rater.

    `order` lists classes from least to most, for weighted kappa. `level` is that of Krippendorff's alpha.
    """
    found = read_ratings(ratings, id, rater, labels, order)
    table = pd.concat((agreement_table(one, level, seed) for one in found), ignore_index=True)
    pairs, raters = (pd.concat(map(make, found), ignore_index=True) for make in (_pairs, _against_rest))
    tables = {"agreement": table, "pairs": pairs, "raters": raters}
    tables |= {"consensus": consensus_table(found), "adjudication": adjudication_table(found)}
    return Result("Agreement between raters", *describe(found, tables, level, seed), tables)


def agreement_table(ratings: Ratings, level: str, seed: int) -> pd.DataFrame:
    name, classes, counts = ratings.label.name, ratings.label.classes, ratings.counts[ratings.rated]
    values = as_numbers(pd.Series(classes)) if level in ("interval", "ratio") else None
    if level != "nominal" and (not ratings.ordered and len(classes) > 2 or level != "ordinal" and values is None):
        raise InputError(f"--level {level} needs classes that are numbers or, for ordinal, --order LEAST,...,MOST.")
    draws = bootstrap(np.arange(len(counts)), seed).draws
    *overall, by_category = statistics.coefficients(counts, draws, level, None if values is None else values.to_numpy())
    z, p = statistics.kappa_tests(counts, overall[0][0], by_category[0])
    paired = int((counts.sum(axis=1) > 1).sum())

    def row(label: str, statistic: str, resampled: np.ndarray, test: int | None) -> dict[str, Any]:
        estimate, low, high = interval(resampled)
        note = ""
        if np.isnan(estimate):
            used = "every rating is the same class" if label == name else "no rating, or every rating, is this class"
            note = "undefined: " + (f"{used}, so chance alone explains it" if paired else "no report has two ratings")
        elif estimate == 1:  # resampling perfect agreement gives only perfect agreement
            low, high = wilson(1, paired) if statistic == "raw_agreement" else (np.nan, np.nan)
            note = "" if statistic == "raw_agreement" else "no interval: there is no disagreement to resample"
        elif test == 0 and np.ptp(counts.sum(axis=1)):
            note = "Gwet's generalisation, for unequal numbers of raters"
        figures = {"label": label, "statistic": statistic, "estimate": estimate, "low": low, "high": high}
        tested = {} if test is None else {"z": z[test], "p": p[test], "band": statistics.band(estimate)}
        return figures | {"n": len(counts), "n_rated_twice": paired} | tested | {"note": note}

    rows = [
        row(name, title, own, None if number else 0)
        for number, (title, own) in enumerate(zip(statistics.Coefficients._fields[:-1], overall, strict=True))
    ]
    if len(classes) > 2:
        rows += [row(f"{name}={value}", "fleiss_kappa", by_category[:, k], k + 1) for k, value in enumerate(classes)]
    return pd.DataFrame(rows)


def _pairs(ratings: Ratings) -> pd.DataFrame:
    size = len(ratings.label.classes)
    pairs, tables = statistics.pair_tables(ratings.report, ratings.rater, ratings.label.codes, size)
    front = {"label": ratings.label.name, "first": ratings.raters[pairs[:, 0]], "second": ratings.raters[pairs[:, 1]]}
    return pd.concat(
        _explained(pd.DataFrame(front).assign(weights=weights).join(statistics.cohen_kappa(tables, weights)))
        for weights in statistics.WEIGHTS[: 3 if ratings.ordered and size > 2 else 1]
    )


def _against_rest(ratings: Ratings) -> pd.DataFrame:
    tables = statistics.tables_against_rest(ratings.counts, ratings.report, ratings.rater, ratings.label.codes)
    front = pd.DataFrame({"label": ratings.label.name, "rater": ratings.raters[: len(tables)]})
    table = front.assign(shown_as=page_names(ratings.raters)[: len(tables)]).join(statistics.cohen_kappa(tables))
    return _explained(table[table["n"] > 0])


def _explained(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(note=np.where(table["kappa"].isna(), "undefined: both sides used one and the same class", ""))
