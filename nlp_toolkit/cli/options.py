"""Options that several commands share. A parameter whose type is one of these dataclasses becomes its fields."""

import inspect
import tomllib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import nlp_toolkit as nt
from nlp_toolkit.errors import InputError

app = typer.Typer(
    help="From a hospital's export of reports to validated classifiers, a labelled registry and a paper's numbers.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def text(help: str, metavar: str = "COL") -> Any:
    return Option(help=help, metavar=metavar, show_default=False)


Reports = Annotated[
    list[Path], Argument(help="CSV, Excel, Parquet, JSON Lines or RPDR files, or a folder of .txt files.")
]
Study = Annotated[Path, Argument(help="The folder that train or risk wrote.", metavar="DIR")]
OutFolder = Annotated[Path, text("A new folder for the results.", "DIR")]
OutFile = Annotated[Path, text("The file to write: .csv, .tsv, .csv.gz, .xlsx, .parquet or .jsonl.", "FILE")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace --out even if this command did not write it.")]
Labels = Annotated[list[str], text("A column to learn; repeat for several. Blank cells are unlabelled.")]
Models = Annotated[
    list[str] | None,
    text("phrase (the default), logistic, lasso, mlp, textminer, cnn, lstm or gru; repeat to compare.", "NAME"),
]
OneModel = Annotated[str | None, text("Use this model instead of each label's best in validation.", "NAME")]
NoPatient = Annotated[bool, Option("--no-patient", help="Each report is from a different patient.")]
Unneeded = Annotated[bool, Option("--no-patient", hidden=True)]  # accepted where it changes nothing
Grid = Annotated[bool, Option("--grid", help="Tune lasso over the published 140 settings.")]
Known = Annotated[
    list[str] | None, text("A further column of names or numbers to treat as identifiers in its row's text.")
]
Language = Annotated[str | None, text("en (the default), nl, de, es or fr.", "CODE")]
Sheet = Annotated[str | None, text("The sheet of a workbook that has several.", "NAME")]
Encoding = Annotated[str | None, text("Needed only if it is not UTF-8, UTF-16 or Windows-1252.", "NAME")]
Seed = Annotated[int, Option(help="The same seed gives the same result.", metavar="N")]
Jobs = Annotated[int | None, Option(help="Cores to use; all by default.", metavar="N", min=1)]
Scheduler = Annotated[str | None, text("Spread the work over the Dask cluster whose scheduler is here.", "ADDRESS")]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False)
]
Rater = Annotated[str | None, text("The column that says who gave each rating.")]
_Quiet = Annotated[bool, Option("--quiet", help="Print nothing but errors.")]
_column = text


@dataclass
class Reading:
    text: Annotated[str | None, _column("The column of report text, if it is not called text.")] = None
    id: Annotated[str | None, _column("The column of report ids, if it is not called report_id.")] = None
    patient: Annotated[str | None, _column("The column of patient ids, if it is not called patient_id.")] = None
    line: Annotated[str | None, _column("The line number, where each row is one line of a report.")] = None
    sheet: Sheet = None
    encoding: Encoding = None

    def read(self, paths: list[Path], joining: "Joining | None" = None) -> Any:
        return nt.read_reports(paths, **asdict(self), **(asdict(joining) if joining else {}))

    def read_for(self, folder: Path, paths: list[Path], joining: "Joining | None" = None) -> Any:
        """Reports for a text model, or tables for a risk model."""
        from nlp_toolkit.io.saved import is_risk_model

        if not is_risk_model(folder):
            return self.read(paths, joining)
        from nlp_toolkit.tabular.use import read_cases

        return read_cases(folder, paths, self.sheet, self.encoding)


@dataclass
class Joining:
    labels: Annotated[list[Path] | None, text("A second file that holds the labels; repeat for several.", "FILE")] = (
        None
    )
    labels_sheet: Annotated[str | None, text("Its sheet.", "NAME")] = None
    labels_id: Annotated[str | None, text("Its column of report ids or, with --window, of patient ids.")] = None
    window: Annotated[
        int | None, Option(help="Join it by patient, with dates at most this far apart.", metavar="DAYS", min=0)
    ] = None
    date: Annotated[str | None, text("The reports' date, for --window.")] = None
    labels_date: Annotated[str | None, text("The labels' date, if its column has another name.")] = None
    day_first: DayFirst = None


@dataclass
class Identifiers:
    known: Known = None
    patterns: Annotated[
        Path | None, text("A file of your site's identifier patterns: KIND = 'regex' on each line.", "FILE")
    ] = None
    ner: Annotated[str | None, text("An installed spaCy model that adds the names and places it finds.", "MODEL")] = (
        None
    )

    def settings(self) -> dict[str, Any]:
        from nlp_toolkit.io.decoding import read_text
        from nlp_toolkit.io.tables import as_paths

        try:
            patterns = tomllib.loads(read_text(as_paths(self.patterns)[0])) if self.patterns else None
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{self.patterns}: {error}. Write each line as KIND = 'regular expression'.") from None
        return {"known": self.known or [], "patterns": patterns, "ner": self.ner}


@dataclass
class Wording:
    keyword: Annotated[
        list[str] | None, text("Words that reports use for a label, parted by commas.", "LABEL=WORDS")
    ] = None
    language: Language = None
    sections: Annotated[list[str] | None, text("Read only these sections, such as findings,impression.", "NAMES")] = (
        None
    )
    heading: Annotated[list[str] | None, text("A heading of your own for a section.", "SECTION=HEADING")] = None

    def settings(self, labels: list[str]) -> dict[str, Any]:
        keywords = for_only_label(self.keyword, labels)
        return {
            "keywords": {label: commas(words) for label, words in pairs(keywords, "--keyword LABEL=WORDS").items()}
            or None,
            "language": self.language,
            "sections": commas(self.sections),
            "headings": pairs(self.heading, "--heading SECTION=HEADING") or None,
        }


def for_only_label(entries: list[str] | None, labels: list[str]) -> list[str]:
    """With one label, LABEL= may be left out."""
    return [entry if "=" in entry or len(labels) != 1 else f"{labels[0]}={entry}" for entry in entries or ()]


def commas(entries: list[str] | None) -> list[str]:
    return [part.strip() for entry in entries or () for part in entry.split(",") if part.strip()]


def pairs(entries: list[str] | None, form: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for entry in entries or ():
        name, _, value = entry.partition("=")
        if not name.strip() or not value.strip():
            raise InputError(f"Write it as {form}.")
        found.setdefault(name.strip(), []).append(value.strip())
    return found


def named(entries: list[str] | None, form: str) -> dict[str, str] | None:
    return {name: values[-1] for name, values in pairs(entries, form).items()} or None


def command(function: Callable[..., str]) -> None:
    """Register a command, which returns what to print when it has finished."""
    parameters = inspect.signature(function).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(function)
    def invoke(quiet: bool, **values: Any) -> None:
        from nlp_toolkit.parallel import showing_progress

        values |= {
            name: group(**{field: values.pop(field) for field in fields[name]}) for name, group in groups.items()
        }
        with nullcontext() if quiet else showing_progress():
            message = function(**values)
        if not quiet:
            print(message)

    flat = [p for name, p in parameters.items() if name not in groups] + [
        p for own in fields.values() for p in own.values()
    ]
    flat.append(inspect.Parameter("quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_Quiet))
    invoke.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
    invoke.__annotations__ = {p.name: p.annotation for p in flat}
    app.command()(invoke)


def finish(study: Callable[..., Any], out: Path, **settings: Any) -> str:
    """Carry out a study and save it. Options that were not given keep the function's defaults."""
    from nlp_toolkit.workflows.study import carry_out

    return saved(carry_out(study, {name: value for name, value in settings.items() if value is not None}, out), out)


def claimed_file(out: Path, command: str, overwrite: bool, inputs: list[Path], folder: Path | None = None) -> Any:
    """Lock the table that a command writes. Not even `overwrite` lets it replace an input, or a study's own files."""
    from nlp_toolkit.io.output import claimed
    from nlp_toolkit.io.writing import check_table_path

    check_table_path(out)
    own = [folder / f"{name}.csv" for name in ("metrics", "split", "predictions")] if folder else []
    if out.exists() and any(path.exists() and out.samefile(path) for path in [*inputs, *own]):
        raise InputError(f"Writing to {out} would destroy an input. Choose another --out.")
    return claimed(out, command, overwrite)


def saved(result: Any, out: Path) -> str:
    return f"{result!r}\n\nOpen {out / 'report.html'}"


@app.callback()
def _version(
    version: Annotated[
        bool,
        Option(
            "--version", is_eager=True, help="Print the version.", callback=lambda asked: asked and _print_version()
        ),
    ] = False,
) -> None:
    pass


def _print_version() -> None:
    print(nt.__version__)
    raise typer.Exit
