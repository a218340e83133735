"""The settings of `feasibility`."""

from dataclasses import KW_ONLY
from typing import Annotated

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Folds, Names, Table
from nlp_toolkit.settings.shared import (
    CohortSettings,
    CoreSettings,
    Grid,
    Rater,
)


@settings
class FeasibilitySettings(CohortSettings, CoreSettings):
    reports: Annotated[Table | None, Option("The reports; not needed with `table`.", form=Form.PYTHON_ONLY)] = None
    ratings: Annotated[Table | None, Option("One row per rating.", form=Form.PYTHON_ONLY)] = None
    _: KW_ONLY
    rater: Rater = None
    labels: Annotated[
        Names, Option("The columns of ratings, one for each finding.", form=Form.EACH, flag="--label")
    ] = ()
    ratings_id: Annotated[str | None, Option("The ratings' column of report ids, if that has another name.")] = None
    table: Annotated[
        Table | None, Option("Figures to start from: label, auc, minority_share, kappa.", form=Form.PYTHON_ONLY)
    ] = None
    model: Annotated[str, Option("The text model.", "NAME")] = "lasso"
    folds: Annotated[Folds, Option("Outer folds.", "K")] = 10
    grid: Grid = False
