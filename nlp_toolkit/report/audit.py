"""A language model's labels against people's, where a report has both."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Ints
from nlp_toolkit.data.sources import Labelling
from nlp_toolkit.report.page import Section, in_cell, shown
from nlp_toolkit.report.titles import titles_of
from nlp_toolkit.stats.metrics import metric_table
from nlp_toolkit.stats.resampling import bootstrap

METRICS = titles_of("accuracy", "sensitivity", "specificity", "ppv")


def audit_table(labellings: Iterable[Labelling], groups: Ints, seed: int) -> pd.DataFrame:
    tables = []
    for fair, _, model_codes in labellings:
        both = (fair.codes >= 0) & (model_codes >= 0)
        if not both.any():
            continue
        answers = model_codes[both]
        probability = np.eye(len(fair.classes))[answers]  # a label is an answer given with certainty
        sample = bootstrap(groups[both], seed)
        table = metric_table(fair.name, fair.reported, fair.codes[both], probability, answers, sample)
        tables.append(table[table["metric"].isin(METRICS)])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def audit_section(audit: pd.DataFrame) -> Section:
    rows = []
    for name, figures in audit.groupby("label", sort=False):
        cells = {METRICS[row.metric]: in_cell(row.estimate, row.low, row.high) for row in figures.itertuples()}
        rows.append({"Label": name, "Labelled by both": figures["n"].iloc[0]} | cells)
    words = "How the model-made labels compare with people's labels of the same reports."
    return Section("Audit of model-made labels", [words, shown(rows)])
