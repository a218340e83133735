"""Tell whether a model was trained on a report's patient, from what its study's folder remembers."""

from pathlib import Path

import numpy as np
import pandas as pd

from nlp_toolkit.data.reports import text_fingerprints
from nlp_toolkit.io.saved import study_folder
from nlp_toolkit.io.tables import read_table

FINGERPRINTS, LABELS = "private/fingerprints", "private/labels"
DISTINCTIVE_LENGTH = 200


def fingerprints(
    texts: pd.Series, patients: np.ndarray, patient_ids: bool, sketches: np.ndarray | str = ""
) -> pd.DataFrame:
    """Where patients are known, a short or shared text is a template, and is no sign of the same patient."""
    table = pd.DataFrame({"fingerprint": hexadecimal(texts), "patient": patients})
    alone = table.groupby("fingerprint")["patient"].transform("nunique").to_numpy() == 1
    distinctive = alone & (texts.str.len().to_numpy() >= DISTINCTIVE_LENGTH)
    table = table.assign(distinctive=distinctive.astype(int), patient_ids=int(patient_ids), sketch=sketches)
    return table.drop(columns="patient").drop_duplicates("fingerprint")


def trained_on(folder: Path, reports: pd.DataFrame, new_ids: bool) -> np.ndarray | None:
    """A flag per report, or None where the folder holds only the model."""
    folder = study_folder(folder)
    split, texts = (
        read_table(file) if file.is_file() else None for file in (folder / "split.csv", folder / f"{FINGERPRINTS}.csv")
    )
    seen = None
    by_id = split is not None and "patient_id" in reports and (texts is None or texts["patient_ids"].iloc[0] == "1")
    if split is not None and by_id and not new_ids:
        patients = split["patient_id"][split["split"] != "test"]
        seen = reports["patient_id"].str.casefold().isin(patients.str.casefold()).to_numpy()
    if texts is not None:
        telling = texts["fingerprint"][(texts["distinctive"] == "1") | (not by_id)]
        same_text = pd.Series(hexadecimal(reports["text"])).isin(telling).to_numpy()
        seen = same_text if seen is None else seen | same_text
    return seen


def training_sketches(folder: Path) -> list[str]:
    """See `features.copies`. None are at hand if the folder holds only the model, or is from version 0.1."""
    file = study_folder(folder) / f"{FINGERPRINTS}.csv"
    return list(read_table(file).get("sketch", ())) if file.is_file() else []


def hexadecimal(texts: pd.Series) -> list[str]:
    return [f"x{value:016x}" for value in text_fingerprints(texts).tolist()]
