"""The one splitter: whole patients, stratified over any number of labels."""

from collections.abc import Sequence

import numpy as np

from nlp_toolkit.arrays import Bools, Floats, Ints, Numbers
from nlp_toolkit.kernels import kernel

TIE_BREAK = 1e-6  # the weight of a patient's other classes: so small that they only settle ties


def split_patients(groups: Numbers, labels: Sequence[Numbers], shares: Sequence[float], seed: int) -> Ints:
    """The part (an index into `shares`) of each report. `labels` hold class numbers, or -1 where unlabelled.

    Iterative stratification: patients are dealt out rarest class first, each to the part that is furthest
    behind on that class. scikit-learn's splitters stratify on one label only.
    """
    patient = np.unique(groups, return_inverse=True)[1]
    member = _strata_of_patients(patient, labels)
    sizes = member.sum(axis=0)
    rarest_first = np.argsort(sizes, kind="stable")
    scarcity = 1 / np.maximum(sizes, 1)
    shuffled = np.random.default_rng(seed).permutation(len(member))
    part = _deal(member, rarest_first, shuffled, np.asarray(shares) / sum(shares), scarcity)
    return part[patient]


def patients_per_class(groups: Numbers, codes: Numbers, classes: int) -> Ints:
    return np.array([len(np.unique(groups[codes == code])) for code in range(classes)])


def _strata_of_patients(patient: Ints, labels: Sequence[Numbers]) -> Bools:
    """A row for each patient. There is a column for each class of each label, and a last one that all belong to."""
    patients = patient.max() + 1
    columns = []
    for codes in labels:
        labelled = codes >= 0
        has_class = np.zeros((patients, codes.max() + 1), bool)
        has_class[patient[labelled], codes[labelled]] = True
        columns.append(has_class)
    return np.hstack([*columns, np.ones((patients, 1), bool)])


@kernel(error_model="numpy")
def _deal(member: Bools, rarest_first: Ints, shuffled: Ints, shares: Floats, scarcity: Floats) -> Ints:
    """Each patient's part. A part's fullness is what it would hold halfway to one more patient, over its share."""
    patients, strata = member.shape
    part_of = np.full(patients, -1)
    placed = np.zeros((len(shares), strata))
    for stratum in rarest_first:
        for patient in shuffled:
            if part_of[patient] >= 0 or not member[patient, stratum]:
                continue
            emptiest = 0
            lowest = np.inf
            for part in range(len(shares)):
                fullness_elsewhere = 0.0
                for other in range(strata):
                    if member[patient, other]:
                        fullness_elsewhere += (placed[part, other] + 0.5) / shares[part] * scarcity[other]
                fullness = (placed[part, stratum] + 0.5) / shares[part] + TIE_BREAK * fullness_elsewhere
                if fullness < lowest:
                    emptiest = part
                    lowest = fullness
            part_of[patient] = emptiest
            for other in range(strata):
                if member[patient, other]:
                    placed[emptiest, other] += 1
    return part_of
