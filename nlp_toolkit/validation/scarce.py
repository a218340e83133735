"""Leave out the classes and labels that too few patients have, so that the rest of a study can run."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints
from nlp_toolkit.data.sources import Labelling, model_column, read_labelling
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, column_key
from nlp_toolkit.phrasing import counted
from nlp_toolkit.privacy.personal import names_people, personal_values
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.validation.splits import patients_per_class

UNLABELLED = -1  # the code of a report with no class
FEWEST_TO_QUOTE = 2  # patients; a value that only one has may be a stray identifier


class Learnable(NamedTuple):
    """The labels that a study goes on with, and what it left out."""

    labellings: list[Labelling]
    notes: list[str]  # for the page
    left_out: dict[str, int]  # by label, the reports of its scarce classes


def learnable(
    reports: pd.DataFrame,
    labels: list[str],
    positive: Mapping[str, str],
    empty: Bools,
    groups: Ints,
    may_train: Bools,
    fewest: int,
    privacy: Privacy,
) -> Learnable:
    """A class needs `fewest` patients with a label that may test. If no label has two such, all are kept."""
    everything = np.arange(len(reports))
    whole = [read_labelling(reports, name).take(everything, empty) for name in labels]
    found = Learnable([], [], {})
    for labelling in whole:
        label = labelling.fair
        if not privacy.vouches_for(label.name) and names_people(label.classes):
            raise InputError(
                f"The classes of {label.name!r} look like people's names, which no model may hold. Recode them or, if "
                "they name no person, say so with `not_personal`."
            )
        patients = patients_per_class(groups[may_train], label.codes[may_train], len(label.classes))
        scarce = np.flatnonzero(patients < fewest)
        if len(label.classes) - len(scarce) < 2:
            found.notes.append(f"{label.name} was left out, because it lacks two classes of {fewest} patients each.")
            continue
        table = _without(reports, labelling, scarce)
        chosen = positive.get(column_key(label.name))
        found.labellings.append(read_labelling(table, label.name, chosen).take(everything, empty))
        if len(scarce):
            found.left_out[label.name] = int(np.isin(label.codes, scarce).sum())
            found.notes.append(_note(labelling, scarce, groups, fewest, privacy))
    return found if found.labellings else Learnable(whole, [], {})


def _without(reports: pd.DataFrame, labelling: Labelling, scarce: Ints) -> pd.DataFrame:
    """The reports, with the scarce classes blank in people's labels and in a model's."""
    name = labelling.fair.name
    codes_by_column = {name: labelling.people, model_column(reports, name): labelling.model}
    dropped_codes = [*scarce, UNLABELLED]  # an empty report has lost its code, and must lose its value too
    blanked = {}
    for column, codes in codes_by_column.items():
        if column:
            blanked[column] = as_text(reports[column]).mask(np.isin(codes, dropped_codes), "")
    return reports.assign(**blanked)


def _note(labelling: Labelling, scarce: Ints, groups: Ints, fewest: int, privacy: Privacy) -> str:
    """A value that one patient has may be a stray identifier, so it is counted and not quoted."""
    label = labelling.fair
    personal = set() if privacy.vouches_for(label.name) else personal_values(label.classes, privacy)
    parts = []
    for code in scarce:
        members = (labelling.people == code) | (labelling.model == code)
        hidden = label.classes[code] in personal or len(np.unique(groups[members])) < FEWEST_TO_QUOTE
        shown = "a value" if hidden else label.classes[code]
        parts.append(f"{shown} ({counted(int(members.sum()), 'report')})")
    return (
        f"{label.name}: left out for having fewer than {fewest} patients to learn from: {', '.join(parts)}. The "
        "figures do not count those reports, and predict gives any like them another class."
    )
