"""The settings of `prevalence`."""

from dataclasses import KW_ONLY
from typing import Annotated

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Names, Place, Table
from nlp_toolkit.settings.shared import (
    By,
    CoreSettings,
    MaskSettings,
    NoPatient,
)


@settings
class PrevalenceSettings(MaskSettings, CoreSettings):
    folder: Annotated[Place, Option("The whole folder that `train` wrote.", form=Form.PYTHON_ONLY)]
    reports: Annotated[Table, Option("All the reports that the labelled ones were drawn from.", form=Form.PYTHON_ONLY)]
    _: KW_ONLY
    random_sample: Annotated[bool, Option("The study's labelled reports were drawn at random from these.")] = False
    labels: Annotated[Names, Option("Estimate only these labels.", form=Form.EACH, flag="--label")] = ()
    by: By = ()
    no_patient: NoPatient = False
