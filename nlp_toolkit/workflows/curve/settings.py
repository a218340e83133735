"""The settings of `curve`."""

from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field

from nlp_toolkit.models.registry import DEFAULT_MODEL
from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Place, Shares, Sizes
from nlp_toolkit.settings.shared import (
    ClusterSettings,
    CohortSettings,
    LabelsToLearn,
    Reports,
)
from nlp_toolkit.workflows.train.settings import TextModels


@settings
class CurveSettings(CohortSettings, ClusterSettings):
    reports: Reports
    labels: LabelsToLearn
    models: TextModels = (DEFAULT_MODEL,)
    _: KW_ONLY
    sizes: Annotated[Sizes | None, Option("Numbers of labels; by default doubling from 25.", "N,N", Form.COMMAS)] = None
    repeats: Annotated[int | None, Field(ge=1, le=10_000), Option("Draws of each size; by default 10.", "N")] = None
    published: Annotated[bool, Option("The published 19 sizes and 100 repeats.")] = False
    thresholds: Annotated[Shares, Option("AUCs to reach.", "AUC", Form.COMMAS, "--threshold")] = (0.95, 0.98)
    checkpoint: Annotated[
        Place | None,
        Option("A folder for the run's progress, so that it can resume.", form=Form.PYTHON_ONLY, recorded=False),
    ] = None
