"""The settings of `predict`."""

from dataclasses import KW_ONLY
from typing import Annotated, Any

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Tables
from nlp_toolkit.settings.shared import (
    ClusterSettings,
    DayFirst,
    OneModel,
    PrivacySettings,
)


@settings
class PredictOptions(PrivacySettings, ClusterSettings):
    """For tables and for files alike."""

    _: KW_ONLY
    model: OneModel = None
    evidence: Annotated[
        bool, Option("Add the deciding sentence, redacted with the study's privacy settings and any given here.")
    ] = False
    by_patient: Annotated[bool, Option("One row per patient: any positive, and its first date.")] = False
    date: Annotated[str | None, Option("The reports' date for `by_patient`, if it is not called date.")] = None
    day_first: DayFirst = None


@settings
class PredictSettings(PredictOptions):
    study: Annotated[
        Any,
        Option(
            "A study's folder, a fitted `ReportClassifier`, or the result of `train` or `risk`.", form=Form.PYTHON_ONLY
        ),
    ]
    reports: Annotated[Tables, Option("The reports or, for a risk model, its tables.", form=Form.PYTHON_ONLY)]
