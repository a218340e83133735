"""Which reports a study's model has already met, and so cannot be tested on."""

import numpy as np
import pandas as pd
import pytest

from nlp_toolkit.validation.seen import FINGERPRINTS, fingerprints, trained_on

LONG = "a" * 200
SHORT = "b" * 199
SHARED = "c" * 300
NEW = "Something else."
REPORTS = {
    "trained": ("P1", NEW),
    "tuned": ("p2", NEW),
    "tested": ("p3", NEW),
    "long copy": ("p9", LONG.upper()),
    "short copy": ("p9", SHORT),
    "template": ("p9", SHARED),
    "stranger": ("p9", NEW),
}
EVERY_COPY = {"long copy", "short copy", "template"}


def remember(folder, patient_ids=True, split=True, texts=True):
    (folder / "model.json").touch()  # by which a study is recognised
    (folder / "private").mkdir()
    if split:
        parts = {"patient_id": ["p1", "P2", "p3"], "split": ["train", "validation", "test"]}
        pd.DataFrame(parts).to_csv(folder / "split.csv", index=False)
    if texts:
        table = fingerprints(pd.Series([LONG, SHORT, SHARED, SHARED]), np.array([1, 1, 1, 2]), patient_ids)
        table.to_csv(folder / f"{FINGERPRINTS}.csv", index=False)


def met(folder, columns=("patient_id", "text"), new_ids=False):
    reports = pd.DataFrame.from_dict(REPORTS, "index", columns=["patient_id", "text"])
    seen = trained_on(folder, reports[list(columns)], new_ids)
    return None if seen is None else set(reports.index[seen])


@pytest.mark.parametrize(
    ("study", "expected"),
    [
        ({}, {"trained", "tuned", "long copy"}),
        ({"patient_ids": False}, EVERY_COPY),
        ({"split": False}, EVERY_COPY),
        ({"texts": False}, {"trained", "tuned"}),
        ({"split": False, "texts": False}, None),
    ],
)
def test_patients_tell_where_they_are_known_and_otherwise_any_copy_does(tmp_path, study, expected):
    remember(tmp_path, **study)
    assert met(tmp_path) == expected


def test_reports_without_patient_ids_are_judged_by_any_copy(tmp_path):
    remember(tmp_path)
    assert met(tmp_path, columns=["text"]) == EVERY_COPY


def test_new_ids_leave_only_distinctive_copies(tmp_path):
    remember(tmp_path)
    assert met(tmp_path, new_ids=True) == {"long copy"}
