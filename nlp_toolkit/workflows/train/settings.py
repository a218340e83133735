"""The settings of `train`."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated

from nlp_toolkit.models.registry import DEFAULT_ACCURACY, DEFAULT_MODEL, MODELS
from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import ClassName, Folds, Names, Share, SomeNames
from nlp_toolkit.settings.shared import (
    ClusterSettings,
    CohortSettings,
    Grid,
    LabelsToLearn,
    Reports,
)

TextModels = Annotated[
    SomeNames, Option(f"The models to compare, from {', '.join(MODELS)}.", "NAME", Form.EACH, "--model")
]


@settings
class TrainSettings(CohortSettings, ClusterSettings):
    reports: Reports
    labels: LabelsToLearn
    models: TextModels = (DEFAULT_MODEL,)
    _: KW_ONLY
    positive: Annotated[
        Mapping[str, ClassName] | None,
        Option("By label, which of its two classes is the finding.", "LABEL=CLASS", Form.PAIRS_BY_LABEL),
    ] = None
    holdout: Annotated[bool, Option("Split patients 2:1:1. It is the default when every class is large.")] = False
    folds: Annotated[Folds | None, Option("Cross-validate in so many folds. Otherwise 5 are the default.", "K")] = None
    test_where: Annotated[str | None, Option("Test on a site or year, such as site=North.", "COL=VALUE")] = None
    baseline: Annotated[Names, Option("Columns to compare between the parts, such as age.", form=Form.EACH)] = ()
    reference: Annotated[str | None, Option("The model to compare the others with; by default the first.", "NAME")] = (
        None
    )
    grid: Grid = False
    review_accuracy: Annotated[Share, Option("The accuracy wanted of unflagged answers.", "SHARE")] = DEFAULT_ACCURACY
