"""The settings of `agreement`."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Names, Table
from nlp_toolkit.settings.shared import (
    MaskSettings,
    Rater,
    SeedSettings,
)


@settings
class AgreementSettings(MaskSettings, SeedSettings):
    ratings: Annotated[
        Table,
        Option("One row per rating (give `rater` and `labels`), or one column per rater.", form=Form.PYTHON_ONLY),
    ]
    _: KW_ONLY
    id: Annotated[str | None, Option("The column of report ids, if it is not called report_id.")] = None
    rater: Rater = None
    labels: Annotated[Names, Option("The columns of ratings.", form=Form.EACH, flag="--label")] = ()
    order: Annotated[Names, Option("The classes from least to most, for weighted kappa.", "A,B,C", Form.COMMAS)] = ()
    level: Annotated[
        Literal["nominal", "ordinal", "interval", "ratio"],
        Option("For Krippendorff's alpha: nominal, ordinal, interval or ratio.", "NAME"),
    ] = "nominal"
