"""`run`: repeat a study from its study.toml."""

import os
import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

import nlp_toolkit
from nlp_toolkit.data.reports import read_reports
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import read_text
from nlp_toolkit.io.saved import STUDY_FILE, model_checksum
from nlp_toolkit.io.tables import as_paths, checksum, read_table
from nlp_toolkit.phrasing import listing
from nlp_toolkit.report.result import Result
from nlp_toolkit.workflows.study import FORMAT_VERSION, carry_out, check_arguments, record_of

STUDIES = ("train", "evaluate", "learning_curve", "agreement", "feasibility", "risk", "prevalence")


def run(path: str | os.PathLike[str], out: str | os.PathLike[str] | None = None, jobs: int | None = None) -> Result:
    """Repeat a study, and save it to `out` if that is given. Data or a model that have changed are refused."""
    file = study_file(path)
    try:
        record = tomllib.loads(read_text(file))
        version, name, settings, inputs = (record[key] for key in ("format_version", "study", "settings", "inputs"))
        if version > FORMAT_VERSION:
            raise InputError(f"{file} was saved by a newer nlp-toolkit. Upgrade to run it.")
        if name not in STUDIES:
            raise InputError(f"study must be one of {listing(STUDIES)}. Correct {file}.")
        sources = {key: source.copy() for key, source in inputs.items()}
        arguments = settings | ({"jobs": jobs} if jobs else {})
    except (tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
        raise InputError(
            f"{file} is damaged or is not a study file. Name the {STUDY_FILE} in a study's folder."
        ) from None
    for key, source in sources.items():
        arguments[key] = [_read(part, file) for part in source] if isinstance(source, list) else _read(source, file)
    if "model_checksum" in record and record["model_checksum"] != model_checksum(arguments.get("folder", "")):
        raise InputError(
            f"The model in {arguments['folder']} is not the one that this study was made with. To use it anyway, "
            f"delete the model_checksum line in {file} and give a new folder with `out`."
        )
    replaces = []
    if version == 1 and _chose_holdout(record) and not arguments.get("holdout"):
        # Such a study might be cross-validated today, and that would not repeat it.
        replaces = [record.get("fingerprint", "")] if _is_as_saved(record, arguments) else []
        arguments["holdout"] = True
    return carry_out(getattr(nlp_toolkit, name), arguments, out, replaces)


def _chose_holdout(record: dict[str, Any]) -> bool:
    asked_for_another = record["settings"].keys() & {"folds", "test_where"}
    return record.get("resolved", {}).get("design") == "holdout" and not asked_for_another


def _is_as_saved(record: dict[str, Any], arguments: dict[str, Any]) -> bool:
    return record_of(getattr(nlp_toolkit, record["study"]), arguments)["fingerprint"] == record.get("fingerprint")


def study_file(path: str | os.PathLike[str]) -> Path:
    return as_paths(Path(path, STUDY_FILE) if Path(path).is_dir() else path)[0]


def _read(source: dict[str, Any], file: Path) -> pd.DataFrame:
    if "paths" not in source:
        raise InputError(f"This study's data came from Python, not from a file. Add `paths` under [inputs] in {file}.")
    expected, reader = source.pop("checksum", None), read_table if source.pop("reader", "") == "table" else read_reports
    options = check_arguments(reader, source)
    options["paths"] = (
        [file.parent / path for path in source["paths"]]
        if isinstance(source["paths"], list)
        else file.parent / source["paths"]
    )
    table = reader(**options)
    if expected not in (None, checksum(table)):
        raise InputError(
            f"The data are not those that this study was made from: the checksum differs. To use them anyway, "
            f"delete the checksum line in {file} and give a new folder with `out`."
        )
    return table
