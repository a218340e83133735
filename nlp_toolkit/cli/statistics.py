"""The commands for a paper's further numbers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nlp_toolkit as nt
from nlp_toolkit.cli.options import (
    Encoding,
    Grid,
    Identifiers,
    Jobs,
    Joining,
    Labels,
    Models,
    NoPatient,
    OutFolder,
    Rater,
    Reading,
    Reports,
    Scheduler,
    Seed,
    Sheet,
    Wording,
    command,
    commas,
    finish,
    text,
)


@command
def curve(
    reports: Reports,
    label: Labels,
    out: OutFolder,
    reading: Reading,
    wording: Wording,
    joining: Joining,
    identifiers: Identifiers,
    model: Models = None,
    sizes: Annotated[
        list[str] | None, text("Numbers of labels, such as 50,100; by default doubling from 25.", "N,N")
    ] = None,
    repeats: Annotated[int | None, text("Draws of each size; 10 by default.", "N")] = None,
    published: Annotated[bool, Option("--published", help="The published 19 sizes and 100 repeats.")] = False,
    threshold: Annotated[list[str] | None, text("AUCs to reach; 0.95,0.98 by default.", "AUC")] = None,
    no_patient: NoPatient = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> str:
    """Show how performance grows with labels. Run it again to resume."""
    return finish(
        nt.learning_curve, out, reports=reading.read(reports, joining), labels=label, models=model, repeats=repeats,
        sizes=commas(sizes) or None, published=published, thresholds=commas(threshold) or None, no_patient=no_patient,
        seed=seed, jobs=jobs, scheduler=scheduler, **wording.settings(label), **identifiers.settings(),
    )  # fmt: skip


@command
def agreement(
    ratings: Annotated[list[Path], Argument(help="One row per rating, or one column per rater.")],
    out: OutFolder,
    id: Annotated[str | None, text("The column of report ids, if it is not called report_id.")] = None,
    rater: Rater = None,
    label: Annotated[list[str] | None, text("A column of ratings; repeat for several.")] = None,
    order: Annotated[list[str] | None, text("The classes from least to most, for weighted kappa.", "A,B,C")] = None,
    level: Annotated[str | None, text("For alpha: nominal (the default), ordinal, interval or ratio.", "NAME")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option(hidden=True)] = None,
) -> str:
    """Measure how far raters agree, and write their consensus."""
    table = nt.read_table(ratings, sheet=sheet, encoding=encoding, expect=[id or "report_id", *(label or ())])
    return finish(
        nt.agreement, out, ratings=table, id=id, rater=rater, labels=label, order=commas(order), level=level, seed=seed
    )


@command
def feasibility(
    out: OutFolder,
    reading: Reading,
    wording: Wording,
    identifiers: Identifiers,
    reports: Annotated[list[Path] | None, Argument(help="The reports; not needed with --table.")] = None,
    ratings: Annotated[Path | None, text("One row per rating.", "FILE")] = None,
    ratings_id: Annotated[str | None, text("Its column of report ids, if that has another name.")] = None,
    ratings_sheet: Annotated[str | None, text("Its sheet.", "NAME")] = None,
    rater: Rater = None,
    label: Annotated[list[str] | None, text("A column of ratings; repeat for each finding.")] = None,
    table: Annotated[Path | None, text("Start from figures: label, auc, minority_share, kappa.", "FILE")] = None,
    model: Annotated[str | None, text("The text model; lasso by default.", "NAME")] = None,
    folds: Annotated[int | None, text("Outer folds; 10 by default.", "K")] = None,
    grid: Grid = False,
    no_patient: NoPatient = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> str:
    """Relate each finding's AUC to rater agreement and rarity."""
    tables = {
        "reports": reading.read(reports) if reports else None,
        "ratings": nt.read_table(ratings, sheet=ratings_sheet, encoding=reading.encoding, expect=label or ())
        if ratings
        else None,
        "table": nt.read_table(table, sheet=reading.sheet, encoding=reading.encoding, expect=["auc"])
        if table
        else None,
    }
    return finish(
        nt.feasibility, out, **tables, rater=rater, labels=label, ratings_id=ratings_id, model=model, folds=folds,
        grid=grid, no_patient=no_patient, seed=seed, jobs=jobs, **wording.settings(label or []),
        **identifiers.settings(),
    )  # fmt: skip
