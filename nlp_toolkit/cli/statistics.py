"""The commands for a paper's further numbers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nlp_toolkit as nt
from nlp_toolkit.cli.app import Given, command
from nlp_toolkit.cli.files import Columns, FileFormat, IgnoredNumber, Joining, OutFolder, Reports, finish
from nlp_toolkit.workflows.agreement.settings import AgreementSettings
from nlp_toolkit.workflows.curve.settings import CurveSettings
from nlp_toolkit.workflows.feasibility.settings import FeasibilitySettings
from nlp_toolkit.workflows.prevalence.settings import PrevalenceSettings
from nlp_toolkit.workflows.risk.settings import RiskSettings


@command
def curve(
    reports: Reports, out: OutFolder, settings: Annotated[Given, CurveSettings], columns: Columns, joining: Joining
) -> str:
    """Show how performance grows with labels. Run it again to resume."""
    return finish(nt.learning_curve, out, reports=nt.read_reports(reports, **columns, **joining), **settings)


@command
def agreement(
    ratings: Annotated[list[Path], Argument(help="One row per rating, or one column per rater.")],
    out: OutFolder,
    settings: Annotated[Given, AgreementSettings],
    file_format: FileFormat,
    jobs: IgnoredNumber = None,
) -> str:
    """Measure how far raters agree, and write their consensus."""
    expected = [settings.get("id", "report_id"), *settings.get("labels", ())]
    return finish(nt.agreement, out, ratings=nt.read_table(ratings, expect=expected, **file_format), **settings)


@command
def feasibility(
    out: OutFolder,
    settings: Annotated[Given, FeasibilitySettings],
    columns: Columns,
    reports: Annotated[list[Path] | None, Argument(help="The reports; not needed with --table.")] = None,
    ratings: Annotated[Path | None, Option(help="One row per rating.", metavar="FILE")] = None,
    ratings_sheet: Annotated[str | None, Option(help="The sheet of the ratings' workbook.", metavar="NAME")] = None,
    table: Annotated[
        Path | None, Option(help="Start from figures: label, auc, minority_share, kappa.", metavar="FILE")
    ] = None,
) -> str:
    """Relate each finding's AUC to rater agreement and rarity."""
    encoding = columns.get("encoding")
    if reports:
        settings["reports"] = nt.read_reports(reports, **columns)
    if ratings:
        labels = settings.get("labels", ())
        settings["ratings"] = nt.read_table(ratings, sheet=ratings_sheet, encoding=encoding, expect=labels)
    if table:
        settings["table"] = nt.read_table(table, sheet=columns.get("sheet"), encoding=encoding, expect=["auc"])
    return finish(nt.feasibility, out, **settings)


@command
def risk(
    tables: Annotated[list[Path], Argument(help="One row per case. Further tables are joined to the first on --id.")],
    out: OutFolder,
    settings: Annotated[Given, RiskSettings],
    file_format: FileFormat,
) -> str:
    """Fit and validate risk models on a table of cases."""
    outcome = settings["outcome"]
    expected = [outcome, settings.get("id") or outcome]
    cases = [nt.read_table(path, expect=expected, **file_format) for path in tables]
    return finish(nt.risk, out, tables=cases, **settings)


@command
def prevalence(
    folder: Annotated[Path, Argument(help="The folder that train wrote.", metavar="DIR")],
    reports: Reports,
    out: OutFolder,
    settings: Annotated[Given, PrevalenceSettings],
    columns: Columns,
    seed: IgnoredNumber = None,
) -> str:
    """Estimate how common each finding is, corrected for the model's errors."""
    return finish(nt.prevalence, out, folder=folder, reports=nt.read_reports(reports, **columns), **settings)
