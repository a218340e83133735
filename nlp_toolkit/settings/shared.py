"""Groups of settings that several workflows have."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import Annotated

from pydantic import Field

from nlp_toolkit.settings.definition import Form, Option, settings
from nlp_toolkit.settings.kinds import Names, NamesBy, Place, Places, SomeNames, Table

Reports = Annotated[Table, Option("The reports, from `read_reports`.", form=Form.PYTHON_ONLY)]
StudyFolder = Annotated[Place, Option("The folder of a saved study or model.", form=Form.PYTHON_ONLY)]
LabelsToLearn = Annotated[
    SomeNames, Option("The columns to learn. A blank cell is unlabelled.", form=Form.EACH, flag="--label")
]
OneModel = Annotated[str | None, Option("Use this model instead of each label's best in validation.", "NAME")]
NoPatient = Annotated[bool, Option("Each row is from a different patient, unless its patient id repeats.")]
Language = Annotated[str | None, Option("The reports' language: en (the default), nl, de, es or fr.", "CODE")]
Grid = Annotated[bool, Option("Tune lasso over the published 140 settings.")]
By = Annotated[Names, Option("Columns whose groups get figures of their own.", form=Form.EACH)]
Rater = Annotated[str | None, Option("The column that says who gave each rating.")]
Seed = Annotated[int, Field(ge=0, lt=2**31), Option("The same seed gives the same result.", "N")]
Jobs = Annotated[int | None, Field(ge=1, le=1024), Option("Cores to use; all by default.", "N", recorded=False)]
Files = Annotated[Places, Option("One file or several with the same columns, or a folder.", form=Form.PYTHON_ONLY)]
DayFirst = Annotated[bool | None, Option("Whether 01/02/2024 is 1 February.", opposite="--month-first")]


@settings
class FileSettings:
    _: KW_ONLY
    sheet: Annotated[str | None, Option("The sheet of a workbook that has several.", "NAME")] = None
    encoding: Annotated[str | None, Option("Needed only if it is not UTF-8, UTF-16 or Windows-1252.", "NAME")] = None


@settings
class ColumnSettings(FileSettings):
    _: KW_ONLY
    text: Annotated[str | None, Option("The column of report text, if it is not called text.")] = None
    id: Annotated[str | None, Option("The column of report ids, if it is not called report_id.")] = None
    patient: Annotated[str | None, Option("The column of patient ids, if it is not called patient_id.")] = None
    line: Annotated[str | None, Option("The line number, where each row is one line of a report.")] = None


@settings
class JoinSettings:
    _: KW_ONLY
    labels: Annotated[Places | None, Option("Further files that hold labels. The last wins.", "FILE", Form.EACH)] = None
    labels_sheet: Annotated[str | None, Option("The sheet of the labels' workbook.", "NAME")] = None
    labels_id: Annotated[str | None, Option("The labels' column of report ids or, with `window`, of patient ids.")] = (
        None
    )
    window: Annotated[
        int | None, Field(ge=0), Option("Join the labels by patient, with dates at most this many days apart.", "DAYS")
    ] = None
    date: Annotated[str | None, Option("The reports' date, for `window`.")] = None
    labels_date: Annotated[str | None, Option("The labels' date, if its column has another name.")] = None
    day_first: DayFirst = None


@settings
class ReadSettings(ColumnSettings, JoinSettings):
    paths: Files


@settings
class TableSettings(FileSettings):
    paths: Files
    _: KW_ONLY
    expect: Annotated[Names, Option("Columns that mark the header row below any title.", form=Form.PYTHON_ONLY)] = ()


@settings
class TextSettings:
    """How reports are read. `text.language.load_rules` and the models use these."""

    _: KW_ONLY
    keywords: Annotated[
        NamesBy,
        Option("By label, further words that reports use for it.", "LABEL=WORDS", Form.WORDS_BY_LABEL, "--keyword"),
    ] = None
    language: Language = None
    sections: Annotated[
        Names, Option("Read only these sections, such as findings and impression.", "NAMES", Form.COMMAS)
    ] = ()
    headings: Annotated[
        NamesBy, Option("By section, headings of your own.", "SECTION=HEADING", Form.LISTS, "--heading")
    ] = None


@settings
class PrivacySettings:
    """What counts as an identifier, besides what the rules find. `privacy.settings.Privacy` uses these."""

    _: KW_ONLY
    known: Annotated[
        Names, Option("Further columns of names or numbers that are identifiers in their row's text.", form=Form.EACH)
    ] = ()
    patterns: Annotated[
        Mapping[str, str] | None,
        Option(
            "Your site's identifiers, as a regular expression for each kind: KIND = 'regex'.", "FILE", Form.TOML_FILE
        ),
    ] = None
    ner: Annotated[str | None, Option("An installed spaCy model that adds the names and places it finds.", "MODEL")] = (
        None
    )


@settings
class MaskSettings:
    _: KW_ONLY
    not_personal: Annotated[
        Names | None, Option("Columns whose values name no person, and so are never masked.", form=Form.EACH)
    ] = None


@settings
class SeedSettings:
    _: KW_ONLY
    seed: Seed = 0


@settings
class CoreSettings:
    _: KW_ONLY
    jobs: Jobs = None


@settings
class ClusterSettings(CoreSettings):
    _: KW_ONLY
    scheduler: Annotated[
        str | None, Option("Spread the work over the Dask cluster whose scheduler is here.", "ADDRESS", recorded=False)
    ] = None

    @property
    def workers(self) -> int | str | None:
        return self.scheduler or self.jobs


@settings
class CohortSettings(TextSettings, PrivacySettings, MaskSettings, SeedSettings):
    """What turns a table of reports into a study's cohort."""

    _: KW_ONLY
    no_patient: NoPatient = False
