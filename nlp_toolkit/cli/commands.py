"""Each command reads its files and calls one public function."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import nlp_toolkit as nt
from nlp_toolkit.cli.options import (
    Grid,
    Identifiers,
    Jobs,
    Joining,
    Known,
    Labels,
    Language,
    Models,
    NoPatient,
    OneModel,
    OutFile,
    OutFolder,
    Reading,
    Reports,
    Scheduler,
    Seed,
    Study,
    Wording,
    command,
    finish,
    saved,
    text,
)
from nlp_toolkit.errors import InputError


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
        **wording.settings(label), **identifiers.settings(),
    )  # fmt: skip


@command
def predict(
    folder: Study,
    reports: Reports,
    out: OutFile,
    reading: Reading,
    model: OneModel = None,
    evidence: Annotated[bool, Option("--evidence", help="Add the deciding sentence, redacted.")] = False,
    known: Known = None,
    no_patient: Annotated[bool, Option("--no-patient", hidden=True)] = False,
    jobs: Jobs = None,
) -> str:
    """Label reports with a trained model."""
    _check_output(out, reports, folder)
    table = nt.predict(folder, reading.read(reports), model=model, evidence=evidence, known=known or (), jobs=jobs)
    _write(table, out)
    flagged, empty = table.filter(regex="_review$").any(axis=1), table.filter(regex="_probability$").isna().all(axis=1)
    return (
        f"Wrote {len(table):,} reports to {out}: {flagged.sum():,} flagged for review, of which {empty.sum():,} are "
        "empty and have no answer."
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
        nt.evaluate, out, folder=folder, reports=reading.read(reports, joining), labels=label, model=model, by=by,
        no_patient=no_patient, exclude_seen=exclude_seen, new_ids=new_ids, seed=seed, jobs=jobs,
        scheduler=scheduler,
    )  # fmt: skip


@command
def redact(
    reports: Reports,
    out: OutFile,
    reading: Reading,
    identifiers: Identifiers,
    keep: Annotated[list[str] | None, text("A column to copy unchanged, such as a label.")] = None,
    key: Annotated[Path | None, text("The secret behind the pseudonyms; made if the file is absent.", "FILE")] = None,
    language: Language = None,
    accept_incomplete: Annotated[
        bool, Option("--accept-incomplete", help="Go on although the text is not English.")
    ] = False,
    jobs: Jobs = None,
) -> str:
    """Remove identifiers from reports."""
    from nlp_toolkit.studies.redact import read_key, save_redacted

    _check_output(out, reports)
    private, settings = out.with_name(f"{out.name.partition('.')[0]}-private"), identifiers.settings()
    key = key or private / "key.txt"
    secret, table = read_key(key), reading.read(reports)
    options = {"language": language, "accept_incomplete": accept_incomplete, "jobs": jobs}
    redacted = nt.redact_reports(table, keep=keep or (), key=secret, **options, **settings)
    save_redacted(table, redacted, out, private, key, secret, **settings)
    return (
        f"Wrote {len(redacted):,} reports to "
        f"{out}.{' The text is not English, so names and places remain.' * accept_incomplete}\nNo automatic "
        f"redaction is complete: read {private / 'audit.html'} before you share it.\nNever share {private}, which "
        "links the pseudonyms to patients."
    )


@command
def run(
    study: Annotated[Path, Argument(help="The study.toml in a study's folder.")],
    out: Annotated[Path | None, text("A new folder; by default the study's own.", "DIR")] = None,
    jobs: Jobs = None,
) -> str:
    """Repeat a study from its saved settings."""
    out = out or (study if study.is_dir() else study.parent)
    return saved(nt.run(study, out, jobs), out)


def _check_output(out: Path, inputs: list[Path], folder: Path | None = None) -> None:
    from nlp_toolkit.data.writing import check_table_path

    check_table_path(out)
    own = [folder / f"{name}.csv" for name in ("metrics", "split", "predictions")] if folder else []
    if out.exists() and any(path.exists() and out.samefile(path) for path in [*inputs, *own]):
        raise InputError(f"Writing to {out} would destroy an input. Choose another --out.")


def _write(table: Any, out: Path) -> None:
    from nlp_toolkit.data.writing import write_table

    write_table(table, out)
