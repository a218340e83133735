"""The commands that get labels."""

import sys
from pathlib import Path
from typing import Annotated

import nlp_toolkit as nt
from nlp_toolkit.cli.app import Given, command
from nlp_toolkit.cli.files import Columns, IgnoredNoPatient, OutFile, Overwrite, Reports, claimed_file, write_table
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.phrasing import listing
from nlp_toolkit.workflows.ask.settings import AskSettings
from nlp_toolkit.workflows.review.settings import ReviewSettings


@command
def review(
    reports: Reports, settings: Annotated[Given, ReviewSettings], columns: Columns, no_patient: IgnoredNoPatient = False
) -> str:
    """Label reports in a local web page that picks the most useful ones."""
    if not sys.stdout.isatty():
        settings["browser"] = False
    project = Path(settings.pop("project"))
    nt.review(nt.read_reports(reports, **columns), project=project, **settings)
    return (
        f"\nGive {project / 'labels.csv'} to train --labels, and {project / 'ratings.csv'} to agreement or feasibility."
    )


@command
def ask(
    reports: Reports,
    out: OutFile,
    settings: Annotated[Given, AskSettings],
    columns: Columns,
    overwrite: Overwrite = False,
    no_patient: IgnoredNoPatient = False,
) -> str:
    """Get labels from a language model. Run it again to resume."""
    with claimed_file(out, "ask", overwrite, reports) as output:
        table = nt.ask(nt.read_reports(reports, **columns), cache=out.with_name(f"{out.name}.cache"), **settings)
        write_table(table, output)
    lines = [f"Wrote {len(table):,} model-labelled reports to {out}."]
    for name in settings["questions"]:
        answers = table[name]
        errors = table[Role.ERROR.column(name)][answers.isna()].value_counts()
        line = f"{name}: {(answers == 1).sum():,} yes, {(answers == 0).sum():,} no, {errors.sum():,} missing"
        if len(errors):
            line += f" ({listing(f'{error}: {count:,}' for error, count in errors.items())})"
        lines.append(f"{line}.")
    return "\n".join(lines)
