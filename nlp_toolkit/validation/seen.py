"""Tell whether a model was trained on a report's patient, from what its study's folder remembers."""

from pathlib import Path

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints, Strings
from nlp_toolkit.data.reports import text_fingerprints
from nlp_toolkit.io.saved import study_folder
from nlp_toolkit.io.tables import read_table

FINGERPRINTS = "private/fingerprints"
LABELS = "private/labels"
DISTINCTIVE_LENGTH = 200  # characters; two patients may well have the same shorter report


def fingerprints(texts: pd.Series, patients: Ints, patient_ids: bool, sketches: Strings | str = "") -> pd.DataFrame:
    """Where patients are known, a short or shared text is a template, and is no sign of the same patient."""
    table = pd.DataFrame({"fingerprint": hexadecimal(texts), "patient": patients})
    patients_with_text = table.groupby("fingerprint")["patient"].transform("nunique").to_numpy()
    is_long = texts.str.len().to_numpy() >= DISTINCTIVE_LENGTH
    distinctive = (patients_with_text == 1) & is_long
    table = table.assign(distinctive=distinctive.astype(int), patient_ids=int(patient_ids), sketch=sketches)
    return table.drop(columns="patient").drop_duplicates("fingerprint")


def trained_on(folder: Path, reports: pd.DataFrame, new_ids: bool) -> Bools | None:
    """A flag per report, or None where the folder holds nothing to tell by.

    With `new_ids`, the reports' patient ids are not the study's, and only the texts can tell.
    """
    split = _remembered(folder, "split")
    texts = _remembered(folder, FINGERPRINTS)
    study_had_ids = texts is None or texts["patient_ids"].iloc[0] == "1"
    both_have_ids = split is not None and study_had_ids and "patient_id" in reports

    signs = []
    if split is not None and both_have_ids and not new_ids:
        signs.append(_same_patient(reports, split))
    if texts is not None:
        signs.append(_same_text(reports, texts, only_distinctive=both_have_ids))
    return np.any(signs, axis=0) if signs else None


def training_sketches(folder: Path) -> list[str]:
    """See `features.copies`. None are at hand if the folder holds only the model, or is from version 0.1."""
    texts = _remembered(folder, FINGERPRINTS)
    return [] if texts is None else list(texts.get("sketch", ()))


def hexadecimal(texts: pd.Series) -> list[str]:
    """Each text's fingerprint, after an x so that no spreadsheet takes it for a number."""
    return [f"x{value:016x}" for value in text_fingerprints(texts).tolist()]


def _remembered(folder: Path, name: str) -> pd.DataFrame | None:
    file = study_folder(folder) / f"{name}.csv"
    return read_table(file) if file.is_file() else None


def _same_patient(reports: pd.DataFrame, split: pd.DataFrame) -> Bools:
    """Patients who tuned the model count as trained on."""
    learned_from = split["patient_id"][split["split"] != "test"]
    return reports["patient_id"].str.casefold().isin(learned_from.str.casefold()).to_numpy()


def _same_text(reports: pd.DataFrame, texts: pd.DataFrame, only_distinctive: bool) -> Bools:
    if only_distinctive:
        texts = texts[texts["distinctive"] == "1"]
    return pd.Series(hexadecimal(reports["text"])).isin(texts["fingerprint"]).to_numpy()
