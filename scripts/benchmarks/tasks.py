"""The labelling tasks, and how each is divided into a pool and a test set."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

SIZES = (50, 100, 200, 400, 800)
HEADLINE = ("Open-i findings", "TCGA cancer type", "TCGA stage")


class Finding(NamedTuple):
    task: str
    name: str
    texts: np.ndarray
    y: np.ndarray

    def split(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Half as the pool, in the order in which it gets labelled, and a quarter for testing."""
        order = np.random.default_rng(seed).permutation(len(self.y))
        return order[: len(order) // 2], order[-(len(order) // 4) :]


def read(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / f"{name}.csv.gz", dtype=str).drop_duplicates("text")


def findings(data: Path) -> Iterator[Finding]:
    """Every label against the rest. A model is told the column's or the class's name, and nothing else."""
    openi, tcga, brain, samples = (read(data, name) for name in ("openi", "tcga", "tcga_brain", "mtsamples"))
    for column in openi.columns[2:]:
        yield from _each("Open-i findings", openi, column, ["1"])
    yield from _each("TCGA cancer type", tcga, "cancer_type", list(tcga["cancer_type"].value_counts().index[:8]))
    yield from _each("TCGA stage", tcga, "t_stage", ["T1", "T2", "T3", "T4"])
    yield from _each("TCGA stage", tcga, "node_positive", ["1"])
    yield from _each("TCGA brain histology", brain, "histology", sorted(brain["histology"].dropna().unique()))
    for column in samples.columns[2:]:
        yield from _each("MTSamples specialty", samples, column, ["1"])


def further_findings(data: Path) -> Iterator[Finding]:
    """Labels that played no part in designing the phrase model."""
    tcga, ratings = read(data, "tcga"), pd.read_csv(data / "crowdtruth_ratings.csv.gz")
    yield from _each("TCGA rarer types", tcga, "cancer_type", list(tcga["cancer_type"].value_counts().index[8:16]))
    yield from _each("TCGA grade", tcga, "grade", ["G1", "G2", "G3"])
    yield from _each("TCGA laterality", tcga, "laterality", ["Left", "Right", "Bilateral"])
    relations = ["treats", "causes", "symptom"]
    sentences = (ratings.groupby("text")[relations].mean() > 0.5).astype(int).reset_index()
    for column in relations:
        yield from _each("CrowdTruth relations", sentences, column, ["1"])


def _each(task: str, table: pd.DataFrame, column: str, values: list[str]) -> Iterator[Finding]:
    known = table.dropna(subset=column)
    for value in values:
        y = (pd.to_numeric(known[column]) == 1 if value == "1" else known[column] == value).to_numpy()
        yield Finding(task, column if value == "1" else value, known["text"].to_numpy(), y)
