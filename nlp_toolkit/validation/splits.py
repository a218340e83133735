"""The one splitter: whole patients, stratified over any number of labels."""

from collections.abc import Sequence

import numpy as np


def split_patients(groups: np.ndarray, labels: Sequence[np.ndarray], shares: Sequence[float], seed: int) -> np.ndarray:
    """The part (an index into `shares`) of each report. `labels` hold class numbers, or -1 where unlabelled.

    Iterative stratification: patients are dealt out rarest class first, each to the part that is furthest
    behind on that class. scikit-learn's splitters stratify on one label only.
    """
    patient = np.unique(groups, return_inverse=True)[1]
    patients = patient.max() + 1
    has = []
    for codes in labels:
        classes = np.zeros((patients, codes.max() + 2), dtype=bool)
        classes[patient, codes] = True
        has.append(classes[:, :-1])
    member = np.hstack([*has, np.ones((patients, 1), dtype=bool)])
    weights = np.asarray(shares)[:, None] / sum(shares)
    placed = np.zeros((len(shares), member.shape[1]))
    scarcity = 1 / np.maximum(member.sum(axis=0), 1)
    part = np.full(patients, -1)
    shuffled = np.random.default_rng(seed).permutation(patients)
    for stratum in np.argsort(member.sum(axis=0), kind="stable"):
        for chosen in shuffled[member[shuffled, stratum] & (part[shuffled] < 0)]:
            fullness = (placed + 0.5) / weights
            # The patient's other classes settle ties.
            part[chosen] = np.argmin(fullness[:, stratum] + 1e-6 * (fullness @ (member[chosen] * scarcity)))
            placed[part[chosen]] += member[chosen]
    return part[patient]


def patients_per_class(groups: np.ndarray, codes: np.ndarray, classes: int) -> np.ndarray:
    return np.array([len(np.unique(groups[codes == code])) for code in range(classes)])
