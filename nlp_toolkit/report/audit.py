"""A language model's labels against people's, where a report has both."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nlp_toolkit.data.sources import Labelling
from nlp_toolkit.report.page import Section, in_cell, shown
from nlp_toolkit.stats.metrics import metric_table
from nlp_toolkit.stats.resampling import bootstrap

METRICS = {"accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV"}


def audit_table(labellings: Iterable[Labelling], groups: np.ndarray, seed: int) -> pd.DataFrame:
    tables = []
    for fair, _, model in labellings:
        if (both := (fair.codes >= 0) & (model >= 0)).any():
            names, certain = fair.reported, np.eye(len(fair.classes))[model[both]]
            table = metric_table(
                fair.name, names, fair.codes[both], certain, model[both], bootstrap(groups[both], seed)
            )
            tables.append(table[table["metric"].isin(METRICS)])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def audit_section(audit: pd.DataFrame) -> Section:
    rows = (
        {"Label": name, "Labelled by both": own["n"].iloc[0]}
        | {METRICS[row.metric]: in_cell(row.estimate, row.low, row.high) for row in own.itertuples()}
        for name, own in audit.groupby("label", sort=False)
    )
    words = "How the model-made labels compare with people's labels of the same reports."
    return Section("Audit of model-made labels", [words, shown(rows)])
