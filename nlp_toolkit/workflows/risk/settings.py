"""The settings of `risk`."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import ClassName, Names, SomeNames, Tables
from nlp_toolkit.settings.shared import (
    ClusterSettings,
    DayFirst,
    MaskSettings,
    NoPatient,
    SeedSettings,
)
from nlp_toolkit.tabular.kinds import DEFAULT_KINDS, KINDS

Resamples = Annotated[int | None, Field(ge=2, le=100_000)]


@settings
class RiskSettings(MaskSettings, SeedSettings, ClusterSettings):
    tables: Annotated[
        Tables, Option("One row per case. Further tables are joined to the first on `id`.", form=Form.PYTHON_ONLY)
    ]
    outcome: Annotated[str, Option("The yes/no column to predict.")]
    models: Annotated[
        SomeNames,
        Option(f"The models to compare, from {', '.join(KINDS)}.", "NAME", Form.EACH, "--model"),
    ] = DEFAULT_KINDS
    _: KW_ONLY
    positive: Annotated[
        Mapping[str, ClassName] | ClassName | None,
        Option("The event, where the outcome's values are not yes and no.", "CLASS"),
    ] = None
    predictors: Annotated[
        Names, Option("Use only these columns; by default all that can serve.", form=Form.EACH, flag="--predictor")
    ] = ()
    exclude: Annotated[Names, Option("Columns to leave out, such as those known only afterwards.", form=Form.EACH)] = ()
    select: Annotated[
        Literal["none", "backward"], Option("backward eliminates variables, for logistic and forest.", "none|backward")
    ] = "none"
    bootstrap: Annotated[Resamples, Option("Resamples; by default 1,000 for logistic and fewer for others.", "N")] = (
        None
    )
    splits: Annotated[Resamples, Option("Validate on this many random 80:20 splits instead, such as 100.", "N")] = None
    imbalance: Annotated[
        Literal["none", "weights", "smote", "balanced"], Option("weights, smote or (for forest) balanced.", "NAME")
    ] = "none"
    trees: Annotated[int, Field(ge=1, le=10_000), Option("Trees in a forest.", "N")] = 1000
    id: Annotated[str | None, Option("The column that identifies a case in every table.")] = None
    patient: Annotated[str | None, Option("The column of patient ids, if it is not called patient_id.")] = None
    no_patient: NoPatient = False
    categorical: Annotated[Names, Option("Columns of numbers that stand for categories.", form=Form.EACH)] = ()
    references: Annotated[
        Mapping[str, str] | None,
        Option("By column, its reference level; by default the commonest.", "COL=LEVEL", Form.PAIRS, "--reference"),
    ] = None
    codes: Annotated[Names, Option("Columns with a list of codes in each cell, such as K10;K21.", form=Form.EACH)] = ()
    items: Annotated[Names, Option("In a table with a row per item used, the item.", form=Form.EACH)] = ()
    quantity: Annotated[str | None, Option("How many of that item.")] = None
    merge: Annotated[
        Mapping[str, str] | None,
        Option(
            "By column, how to merge a case's rows: first, last, min, max, sum, mean, pool or earliest.",
            "COL=RULE",
            Form.PAIRS,
        ),
    ] = None
    fill: Annotated[
        Mapping[str, FiniteFloat] | None,
        Option("By column, a constant for missing values, instead of the median.", "COL=NUMBER", Form.PAIRS),
    ] = None
    day_first: DayFirst = None
