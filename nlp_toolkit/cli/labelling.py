"""The commands that get labels."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import nlp_toolkit as nt
from nlp_toolkit.cli.options import (
    Identifiers,
    Language,
    OutFile,
    Overwrite,
    Reading,
    Reports,
    Seed,
    Unneeded,
    Wording,
    claimed_file,
    command,
    commas,
    named,
    text,
)
from nlp_toolkit.phrasing import listing


@command
def review(
    reports: Reports,
    label: Annotated[list[str], text("A yes/no finding, or NAME=CLASS,CLASS,CLASS; repeat for several.", "NAME")],
    project: Annotated[Path, text("The folder for the labels. Name it again to go on.", "DIR")],
    reading: Reading,
    wording: Wording,
    rater: Annotated[str, Option(help="Who reads; the page can change it.", metavar="NAME")] = "reader",
    overlap: Annotated[
        float, Option(help="The share of random reports that every rater reads.", metavar="SHARE")
    ] = 0.2,
    port: Annotated[int, text("By default any free one.", "N")] = 0,
    browser: Annotated[bool, Option("--browser/--no-browser", help="Open the page in the browser.")] = True,
    no_patient: Unneeded = False,
    seed: Seed = 0,
) -> str:
    """Label reports in a local web page that picks the most useful ones."""
    labels = {entry.partition("=")[0].strip(): commas([entry.partition("=")[2]]) for entry in label}
    options = {
        "rater": rater,
        "overlap": overlap,
        "port": port,
        "browser": browser and sys.stdout.isatty(),
        "seed": seed,
    }
    nt.review(reading.read(reports), labels, project, **options, **wording.settings(list(labels)))
    return (
        f"\nGive {project / 'labels.csv'} to train --labels, and {project / 'ratings.csv'} to agreement or feasibility."
    )


@command
def ask(
    reports: Reports,
    question: Annotated[list[str], text("A label's name and a yes/no question; repeat for several.", "NAME=TEXT")],
    url: Annotated[str, text("An OpenAI-compatible server, such as http://127.0.0.1:8080/v1.", "URL")],
    llm: Annotated[str, text("The model's name on that server.", "NAME")],
    out: OutFile,
    reading: Reading,
    identifiers: Identifiers,
    allow_remote: Annotated[bool, Option("--allow-remote", help="Send redacted text to another computer.")] = False,
    part_length: Annotated[int, Option(help="Longer reports are read in parts.", metavar="CHARACTERS")] = 4000,
    timeout: Annotated[float, Option(help="The wait for each whole reply.", metavar="SECONDS")] = 120,
    retries: Annotated[int, Option(help="Further tries after a failure.", metavar="N")] = 2,
    language: Language = None,
    overwrite: Overwrite = False,
    no_patient: Unneeded = False,
    seed: Seed = 0,
    jobs: Annotated[int, Option(help="Questions at a time.", metavar="N", min=1, max=256)] = 2,
) -> str:
    """Get labels from a language model. Run it again to resume."""
    from nlp_toolkit.io.writing import write_blocks

    questions = named(question, "--question NAME=TEXT") or {}
    with claimed_file(out, "ask", overwrite, reports) as output:
        table = nt.ask(
            reading.read(reports), questions, url=url, llm=llm, allow_remote=allow_remote, part_length=part_length,
            cache=out.with_name(f"{out.name}.cache"), timeout=timeout, retries=retries, language=language, seed=seed,
            jobs=jobs, **identifiers.settings(),
        )  # fmt: skip
        with output.draft() as draft:
            write_blocks([table], draft)
    lines = [f"Wrote {len(table):,} model-labelled reports to {out}."]
    for name in questions:
        errors = table[f"{name}_error"][table[name].isna()].value_counts()
        missing = f" ({listing(f'{error}: {count:,}' for error, count in errors.items())})" if len(errors) else ""
        lines.append(
            f"{name}: {(table[name] == 1).sum():,} yes, {(table[name] == 0).sum():,} no, {errors.sum():,} "
            f"missing{missing}."
        )
    return "\n".join(lines)
