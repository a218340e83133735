"""The commands for a paper's further numbers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nlp_toolkit as nt
from nlp_toolkit.cli.options import (
    DayFirst,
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
    named,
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


@command
def risk(
    tables: Annotated[list[Path], Argument(help="One row per case. Further tables are joined to the first on --id.")],
    outcome: Annotated[str, text("The yes/no column to predict.")],
    out: OutFolder,
    positive: Annotated[str | None, text("The event, where the outcome's values are not yes and no.", "CLASS")] = None,
    predictor: Annotated[list[str] | None, text("Use only these columns; by default all that can serve.")] = None,
    exclude: Annotated[list[str] | None, text("Leave this column out, as when it is known only afterwards.")] = None,
    model: Annotated[
        list[str] | None, text("logistic and forest (the defaults), lightgbm, catboost or tabnet.", "NAME")
    ] = None,
    select: Annotated[str | None, text("Eliminate variables, for logistic and forest.", "none|backward")] = None,
    bootstrap: Annotated[
        int | None, text("Resamples; by default 1,000 for logistic and fewer for others.", "N")
    ] = None,
    splits: Annotated[int | None, text("Validate on this many random 80:20 splits instead, such as 100.", "N")] = None,
    imbalance: Annotated[str | None, text("weights, smote or (for forest) balanced.", "NAME")] = None,
    trees: Annotated[int | None, text("Trees in a forest; 1,000 by default.", "N")] = None,
    id: Annotated[str | None, text("The column that identifies a case in every table.")] = None,
    patient: Annotated[str | None, text("The column of patient ids, if it is not called patient_id.")] = None,
    no_patient: Annotated[bool, Option("--no-patient", help="Each case is a different patient.")] = False,
    categorical: Annotated[list[str] | None, text("Numbers that stand for categories.")] = None,
    reference: Annotated[
        list[str] | None, text("A category's reference; by default its commonest level.", "COL=LEVEL")
    ] = None,
    codes: Annotated[list[str] | None, text("A list of codes in each cell, parted by ; | or commas.")] = None,
    items: Annotated[list[str] | None, text("In a table with a row per item used, the item.")] = None,
    quantity: Annotated[str | None, text("How many of that item.")] = None,
    merge: Annotated[
        list[str] | None, text("Merge a case's rows: first, last, min, max, sum, mean, pool or earliest.", "COL=RULE")
    ] = None,
    fill: Annotated[
        list[str] | None, text("A constant for missing values, instead of the median.", "COL=NUMBER")
    ] = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> str:
    """Fit and validate risk models on a table of cases."""
    read = [nt.read_table(path, sheet=sheet, encoding=encoding, expect=[outcome, id or outcome]) for path in tables]
    return finish(
        nt.risk, out, tables=read, outcome=outcome, models=model, predictors=predictor, exclude=exclude, select=select,
        bootstrap=bootstrap, splits=splits, imbalance=imbalance, trees=trees, id=id, patient=patient, codes=codes,
        no_patient=no_patient, categorical=categorical, references=named(reference, "--reference COL=LEVEL"),
        items=items, quantity=quantity, merge=named(merge, "--merge COL=RULE"), fill=named(fill, "--fill COL=NUMBER"),
        positive=positive, day_first=day_first, seed=seed, jobs=jobs, scheduler=scheduler,
    )  # fmt: skip


@command
def prevalence(
    folder: Annotated[Path, Argument(help="The folder that train wrote.", metavar="DIR")],
    reports: Reports,
    out: OutFolder,
    reading: Reading,
    random_sample: Annotated[
        bool, Option("--random-sample", help="The study's labelled reports were drawn at random from these.")
    ] = False,
    label: Annotated[list[str] | None, text("Estimate only this label; repeat for several.")] = None,
    by: Annotated[list[str] | None, text("Also estimate for this column's groups.")] = None,
    no_patient: NoPatient = False,
    seed: Annotated[int, Option(hidden=True)] = 0,
    jobs: Jobs = None,
) -> str:
    """Estimate how common each finding is, corrected for the model's errors."""
    return finish(
        nt.prevalence, out, folder=folder, reports=reading.read(reports), random_sample=random_sample, labels=label,
        by=by, no_patient=no_patient, jobs=jobs,
    )  # fmt: skip
