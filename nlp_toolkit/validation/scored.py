"""A model's answers beside the truth, and the tables that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import Label
from nlp_toolkit.models.review import Answers
from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.stats.comparison import (
    accuracy_difference,
    auc_difference,
    benjamini_hochberg,
)
from nlp_toolkit.stats.metrics import metric_table
from nlp_toolkit.stats.resampling import Bootstrap, bootstrap

Array = np.ndarray


@dataclass(eq=False)
class Scored:
    label: Label
    model: str
    split: str
    answers: Answers
    groups: Array  # per report of the study
    seed: int

    @property
    def codes(self) -> Array:
        return self.label.codes[self.answers.rows]

    @property
    def right(self) -> Array:
        return self.answers.answer == self.codes

    @property
    def names(self) -> dict[int, str]:
        return self.label.reported

    @property
    def sample(self) -> Bootstrap:
        """The same for every model scored on the same reports, which is what pairs them."""
        return bootstrap(self.groups[self.answers.rows], self.seed)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        table = metric_table(self.label.name, self.names, self.codes, *self.answers[1:3], self.sample)
        table.insert(1, "model", self.model)
        table.insert(2, "split", self.split)
        return table

    @cached_property
    def _figures(self) -> dict[tuple[str, str], tuple[float, float, float]]:
        return {(row.label, row.metric): (row.estimate, row.low, row.high) for row in self.metrics.itertuples()}

    def figure(self, metric: str, name: str | None = None) -> tuple[float, float, float]:
        """A metric and its interval, for the label or for one of `names`."""
        return self._figures[name or self.label.name, metric]

    def predictions(self, reports: pd.DataFrame, part: Array | None = None) -> pd.DataFrame:
        rows = self.answers.rows
        front = ids_of(reports).iloc[rows].assign(split=self.split if part is None else part[rows])
        return pd.concat(
            front.assign(
                label=name,
                model=self.model,
                truth=(self.codes == code).astype(int),
                probability=self.answers.probability[:, code],
            )
            for code, name in self.names.items()
        )


def ids_of(reports: pd.DataFrame) -> pd.DataFrame:
    """Where there is no patient column, each report is its own patient."""
    ids = {"report_id": reports["report_id"], "patient_id": reports.get("patient_id", reports["report_id"])}
    return pd.DataFrame(ids).reset_index(drop=True)


def compare(scored: list[Scored], reference: str) -> pd.DataFrame:
    """Each model against the reference. Each metric's p-values are one family for Benjamini-Hochberg."""
    rows = []
    for base in (one for one in scored if one.model == reference):
        sample = base.sample
        for other in (one for one in scored if one.label is base.label and one is not base):
            front = (base.label.name, other.model, reference)
            probabilities = (other.answers.probability, base.answers.probability)
            test, difference = auc_difference(base.codes, *probabilities, list(base.names), sample)
            rows.append((*front, "auc", test, *difference))
            test, difference = accuracy_difference(other.right, base.right, sample)
            rows.append((*front, "accuracy", test, *difference))
    table = pd.DataFrame(
        rows, columns=["label", "model", "reference", "metric", "test", "difference", "low", "high", "p"]
    )
    return table.assign(p_adjusted=table.groupby("metric")["p"].transform(lambda p: benjamini_hochberg(p.to_numpy())))


def all_metrics(scored: list[Scored], jobs: Workers) -> pd.DataFrame:
    for one, table in zip(scored, run_jobs(attrgetter("metrics"), scored, "Resampling patients", jobs), strict=True):
        one.metrics = table
    return pd.concat([one.metrics for one in scored], ignore_index=True)
