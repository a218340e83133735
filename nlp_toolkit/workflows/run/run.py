"""`run`: repeat a study from its study.toml."""

from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

import nlp_toolkit
from nlp_toolkit.data.reports import read_reports
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.saved import model_checksum
from nlp_toolkit.io.tables import checksum, read_table
from nlp_toolkit.report.result import Result
from nlp_toolkit.settings.definition import checked, takes
from nlp_toolkit.settings.shared import ReadSettings, TableSettings
from nlp_toolkit.workflows.run.settings import RunSettings
from nlp_toolkit.workflows.study import carry_out, fingerprint_of, read_record, study_file


@takes(RunSettings)
def run(settings: RunSettings) -> Result:
    """Repeat a study from its saved settings. Data or a model that have changed are refused.

    Returns
    -------
    Result
        As the study itself gives.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.run("study/study.toml", out="study-again").metrics  # doctest: +SKIP
    """
    file = study_file(settings.path)
    record = read_record(file)
    public = getattr(nlp_toolkit, record["study"])
    arguments = dict(record["settings"])
    if settings.jobs and "jobs" in signature(public).parameters:
        arguments["jobs"] = settings.jobs
    for keyword, source in record["inputs"].items():
        arguments[keyword] = [_read(part, file) for part in source] if isinstance(source, list) else _read(source, file)
    if "model_checksum" in record and record["model_checksum"] != model_checksum(arguments.get("folder", "")):
        raise InputError(
            f"The model in {arguments['folder']} is not the one that this study was made with. To use it anyway, "
            f"delete the model_checksum line in {file} and give a new folder with `out`."
        )
    replaces = []
    if record["format_version"] == 1 and _chose_holdout(record) and not arguments.get("holdout"):
        # Such a study might be cross-validated today, and that would not repeat it.
        if fingerprint_of(public, arguments) == record.get("fingerprint"):
            replaces = [record["fingerprint"]]
        arguments["holdout"] = True
    return carry_out(public, arguments, settings.out, replaces)


def _chose_holdout(record: dict[str, Any]) -> bool:
    asked_for_another = record["settings"].keys() & {"folds", "test_where"}
    return record.get("resolved", {}).get("design") == "holdout" and not asked_for_another


def _read(source: Any, file: Path) -> pd.DataFrame:
    if not isinstance(source, dict) or "paths" not in source:
        raise InputError(f"This study's data came from Python, not from a file. Add `paths` under [inputs] in {file}.")
    given = {keyword: value for keyword, value in source.items() if keyword not in ("checksum", "reader")}
    is_table = source.get("reader") == "table"
    options = vars(checked(TableSettings if is_table else ReadSettings, **given))
    options["paths"] = [file.parent / path for path in options["paths"]]
    table = read_table(**options) if is_table else read_reports(**options)
    if source.get("checksum") not in (None, checksum(table)):
        raise InputError(
            f"The data are not those that this study was made from: the checksum differs. To use them anyway, "
            f"delete the checksum line in {file} and give a new folder with `out`."
        )
    return table
