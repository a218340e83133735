"""The settings of `evaluate`."""

from dataclasses import KW_ONLY
from typing import Annotated

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Names, Tables
from nlp_toolkit.settings.shared import (
    By,
    ClusterSettings,
    MaskSettings,
    NoPatient,
    OneModel,
    SeedSettings,
    StudyFolder,
)


@settings
class EvaluateSettings(MaskSettings, SeedSettings, ClusterSettings):
    folder: StudyFolder
    reports: Annotated[Tables, Option("Labelled reports or, for a risk model, its tables.", form=Form.PYTHON_ONLY)]
    _: KW_ONLY
    labels: Annotated[Names, Option("Score only these labels.", form=Form.EACH, flag="--label")] = ()
    model: OneModel = None
    by: By = ()
    no_patient: NoPatient = False
    exclude_seen: Annotated[bool, Option("Leave out patients whom the model was trained on.")] = False
    new_ids: Annotated[bool, Option("Patient ids equal to those in training are other people.")] = False
