"""Each command reads its files and calls one public function."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nlp_toolkit as nt
from nlp_toolkit.cli.options import (
    DayFirst,
    Grid,
    Identifiers,
    Jobs,
    Joining,
    Labels,
    Language,
    Models,
    NoPatient,
    OneModel,
    OutFile,
    OutFolder,
    Overwrite,
    Reading,
    Reports,
    Scheduler,
    Seed,
    Study,
    Unneeded,
    Wording,
    claimed_file,
    command,
    finish,
    for_only_label,
    named,
    saved,
    text,
)


@command
def demo(out: OutFolder = Path("demo"), seed: Seed = 0, jobs: Jobs = None) -> str:
    """Run the main job on synthetic reports."""
    return saved(nt.demo(out, seed=seed, jobs=jobs), out) + f"\nTemplates for your own files are in {out / 'data'}"


@command
def train(
    reports: Reports,
    label: Labels,
    out: OutFolder,
    reading: Reading,
    wording: Wording,
    joining: Joining,
    identifiers: Identifiers,
    model: Models = None,
    positive: Annotated[
        list[str] | None, text("Of a label's two classes, the one that is the finding.", "LABEL=CLASS")
    ] = None,
    holdout: Annotated[bool, Option("--holdout", help="Split patients 2:1:1; the default from 400 patients.")] = False,
    folds: Annotated[int | None, text("Cross-validate; the default, with 5 folds, under 400 patients.", "K")] = None,
    test_where: Annotated[str | None, text("Test on a site or year.", "COL=VALUE")] = None,
    no_patient: NoPatient = False,
    baseline: Annotated[list[str] | None, text("A column to compare between the parts, such as age.")] = None,
    reference: Annotated[
        str | None, text("The model to compare the others with; by default the first.", "NAME")
    ] = None,
    grid: Grid = False,
    review_accuracy: Annotated[
        float | None, text("The accuracy wanted of unflagged answers; 0.95 by default.", "SHARE")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> str:
    """Train and validate classifiers on labelled reports."""
    return finish(
        nt.train, out, reports=reading.read(reports, joining), labels=label, models=model, holdout=holdout, folds=folds,
        test_where=test_where, no_patient=no_patient, baseline=baseline, reference=reference, grid=grid,
        review_accuracy=review_accuracy, seed=seed, jobs=jobs, scheduler=scheduler,
        positive=named(for_only_label(positive, label), "--positive LABEL=CLASS"),
        **wording.settings(label), **identifiers.settings(),
    )  # fmt: skip


@command
def predict(
    folder: Study,
    reports: Reports,
    out: OutFile,
    reading: Reading,
    identifiers: Identifiers,
    model: OneModel = None,
    evidence: Annotated[bool, Option("--evidence", help="Add the deciding sentence, redacted.")] = False,
    by_patient: Annotated[
        bool, Option("--by-patient", help="One row per patient: any positive, and its first date.")
    ] = False,
    date: Annotated[str | None, text("The reports' date for --by-patient, if it is not called date.")] = None,
    day_first: DayFirst = None,
    overwrite: Overwrite = False,
    no_patient: Unneeded = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> str:
    """Label reports with a trained model. Run it again to resume."""
    from nlp_toolkit.io.saved import is_risk_model
    from nlp_toolkit.io.writing import write_blocks
    from nlp_toolkit.workflows.predict.run import count_flags, predict_file

    options = {"model": model, "evidence": evidence, "by_patient": by_patient, "date": date} | identifiers.settings()
    with claimed_file(out, "predict", overwrite, reports, folder) as output:
        if is_risk_model(folder):
            table = nt.predict(folder, reading.read_for(folder, reports), **options)
            with output.draft() as draft:
                write_blocks([table], draft)
            flagged = count_flags(table)["flagged"]
            return f"Wrote {len(table):,} cases to {out}: {flagged:,} flagged for values unlike those in training."
        counts = predict_file(folder, reports, output, asdict(reading), scheduler or jobs, day_first, **options)
    return (
        f"Wrote {counts['rows']:,} {'patients' if by_patient else 'reports'} to {out}: {counts['flagged']:,} flagged "
        f"for review, of which {counts['empty']:,} for having no text and {counts['unlike training']:,} for being "
        "unlike the training reports.\nThe answers are the model's: judge their accuracy by the study's page."
    )


@command
def evaluate(
    folder: Study,
    reports: Reports,
    out: OutFolder,
    reading: Reading,
    joining: Joining,
    label: Annotated[list[str] | None, text("Score only this label; repeat for several.")] = None,
    model: OneModel = None,
    by: Annotated[list[str] | None, text("Also report by this column's groups.")] = None,
    no_patient: NoPatient = False,
    exclude_seen: Annotated[
        bool, Option("--exclude-seen", help="Leave out patients whom the model was trained on.")
    ] = False,
    new_ids: Annotated[
        bool, Option("--new-ids", help="Patient ids equal to those in training are other people.")
    ] = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> str:
    """Score a frozen model on another site or year."""
    return finish(
        nt.evaluate, out, folder=folder, reports=reading.read_for(folder, reports, joining), labels=label,
        model=model, by=by,
        no_patient=no_patient, exclude_seen=exclude_seen, new_ids=new_ids, seed=seed, jobs=jobs,
        scheduler=scheduler,
    )  # fmt: skip


@command
def redact(
    reports: Reports,
    out: OutFile,
    reading: Reading,
    identifiers: Identifiers,
    keep: Annotated[list[str] | None, text("A column to copy, such as a label. It must hold no identifier.")] = None,
    key: Annotated[Path | None, text("An earlier run's key.txt, to get the same pseudonyms.", "FILE")] = None,
    language: Language = None,
    accept_incomplete: Annotated[
        bool, Option("--accept-incomplete", help="Go on although the text is not English.")
    ] = False,
    overwrite: Overwrite = False,
    no_patient: Unneeded = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> str:
    """Remove identifiers from reports. Run it again to resume."""
    from nlp_toolkit.workflows.redact.run import private_folder, redact_file

    private = private_folder(out)
    options = {
        "keep": keep or (),
        "language": language,
        "accept_incomplete": accept_incomplete,
    } | identifiers.settings()
    with claimed_file(out, "redact", overwrite, reports) as output:
        rows, withheld = redact_file(reports, output, key, asdict(reading), scheduler or jobs, **options)
    lines = [f"Wrote {rows:,} reports to {out}."]
    if accept_incomplete:
        lines.append("Where the text is not English, names and places remain.")
    if withheld:
        lines.append(f"{withheld:,} did not seem to be English, and their whole text became [NOT ENGLISH].")
    lines.append(f"No automatic redaction is complete: read {private / 'audit.html'} before you share it.")
    lines.append(f"Never share {private}, which links the pseudonyms to patients.")
    return "\n".join(lines)


@command
def run(
    study: Annotated[Path, Argument(help="The study.toml in a study's folder.")],
    out: Annotated[Path | None, text("A new folder; by default the study's own.", "DIR")] = None,
    jobs: Jobs = None,
) -> str:
    """Repeat a study from its saved settings."""
    out = out or (study if study.is_dir() else study.parent)
    return saved(nt.run(study, out, jobs), out)
