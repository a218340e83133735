"""From a table to reports: one row each, with `report_id`, `patient_id` and `text` in front."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from nlp_toolkit.data.join import join_labels
from nlp_toolkit.data.labels import BLANK
from nlp_toolkit.data.positive import NO, YES
from nlp_toolkit.data.sources import apart_from_model
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.delimited import BLOCK_ROWS
from nlp_toolkit.io.tables import (
    Paths,
    as_paths,
    as_text,
    column_key,
    find_column,
    read_table,
    require_column,
    rows_of,
    table_blocks,
)
from nlp_toolkit.phrasing import listing
from nlp_toolkit.settings.definition import takes
from nlp_toolkit.settings.shared import ReadSettings

MAX_REPORT_CHARACTERS = 2_000_000
BLOCK_CHARACTERS = 5_000_000
_REPEATS = (
    "Remove the repeats or choose another column with `id`. If each row is one line of a report, name the "
    "line-number column with `line`."
)

# Column names that need no option: ours, then those of RPDR, mPower and OMOP.
KNOWN_NAMES = {
    "report_id": ("report_id", "report_number", "accession_number", "note_id"),
    "patient_id": ("patient_id", "empi", "person_id"),
    "text": ("text", "report_text", "note_text"),
}
IDENTIFYING = re.compile(
    r"(?:report|patient|pat|person|subject)id(?:original)?|(?:patient|pat|pt)?(?:full|first|middle|last|given|family|"
    r"sur|fore)?name"
    r"|patient"
    r"|(?:accession|(?:medical)?record|hospital|nhs|report)(?:number|num|no)?(?<!report)(?<!hospital)"
    r"|\w*(?:physician|radiologist|pathologist|surgeon|clinician|provider|resident|doctor|consultant|attending|operator"
    r"|endoscopist|ana?esthetist|registrar|nurse|signer|author)(?:name)?|(?:patient|home)?(?:address|post(?:al)?code|zip(?:code)?)"
    r"|\w*(?:mrn|empi|ssn|dob|birth(?:date|day|dt|dttm)|dateofbirth|email(?:address)?|phone)(?:id|no|num|number)?"
    r"|\w*(?:signed|reported|dictated|verified|authori[sz]ed|performed|ordered|referred|requested|read|reviewed)by"
)
OPTIONS = {"report_id": "id", "patient_id": "patient", "text": "text"}


@takes(ReadSettings)
def read_reports(settings: ReadSettings) -> pd.DataFrame:
    """Read an export, and join any files of labels to it: by report id or, given a `window`, by patient and date.

    Returns
    -------
    pandas.DataFrame
        `report_id`, `patient_id` where there is one, `text`, then the other columns, all as strings.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.read_reports("export.xlsx", text="Report", patient="MRN", labels="labels.csv")  # doctest: +SKIP
    """
    chosen = {"report_id": settings.id, "patient_id": settings.patient, "text": settings.text}
    table = read_table(settings.paths, sheet=settings.sheet, encoding=settings.encoding, expect=_expected(chosen))
    counts = {"Rows read": len(table), **table.attrs["counts"]}
    source = {keyword: value for keyword, value in vars(settings).items() if value is not None}
    source |= {"reader": "reports", "paths": table.attrs["source"]["paths"]}
    reports = _name_columns(table, chosen)
    if settings.line:
        reports = _join_lines(reports, require_column(reports, settings.line, "line"))
        counts["Reports after joining their lines"] = len(reports)
    reports = _check(reports)
    if settings.labels:
        files = as_paths(settings.labels)
        reports, joined = _with_labels(reports, files, settings)
        counts |= joined
        source["labels"] = [str(file.resolve()) for file in files]
    elif settings.window is not None or settings.labels_id or settings.labels_date:
        raise InputError("`window`, `labels_id` and `labels_date` describe a second file. Give `read_reports.labels`.")
    reports.attrs = {"counts": counts, "source": source}
    return reports


def _with_labels(
    reports: pd.DataFrame, files: Sequence[Path], settings: ReadSettings
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The reports with each file's columns, and the counts of what matched."""
    role = "report_id" if settings.window is None else "patient_id"
    like_reports = settings.id if settings.window is None else settings.patient
    keys = [settings.labels_id] if settings.labels_id else [like_reports or role, *KNOWN_NAMES[role], "record_id"]
    counts: dict[str, int] = {}
    earlier: set[str] = set()
    for number, file in enumerate(files, 1):
        register = read_table(file, sheet=settings.labels_sheet, encoding=settings.encoding, expect=keys)
        key = next(filter(None, (find_column(register, name) for name in keys)), keys[0])
        register = apart_from_model(register.rename(columns={require_column(register, key, "labels_id"): role}))
        reports, joined = join_labels(
            reports, register, settings.date, settings.labels_date, settings.window, settings.day_first, earlier
        )
        earlier |= set(map(column_key, register.columns))
        which_file = f" (file {number})" if len(files) > 1 else ""
        counts |= {step + which_file: count for step, count in joined.items()}
    return reports, counts


def report_blocks(paths: Paths, **reading: Any) -> Iterator[pd.DataFrame]:
    """`read_reports` a block at a time. Lines of one report can be anywhere, so with `line` all is read at once."""
    if reading.get("line"):
        yield from in_blocks(read_reports(paths, **reading))
        return
    chosen = {role: reading.get(option) for role, option in OPTIONS.items()}
    hashes, count, checked = list[np.ndarray](), 0, 0

    def check_repeats() -> None:
        ordered = np.concatenate(hashes)
        ordered.sort()
        if len(twice := ordered[1:][ordered[1:] == ordered[:-1]]):
            places = listing(np.flatnonzero(np.concatenate(hashes) == twice[0]) + 1)
            raise InputError(f"Report ids repeat, as in reports {places}, counted from the top. {_REPEATS}")

    for table in table_blocks(as_paths(paths), reading.get("sheet"), reading.get("encoding"), _expected(chosen)):
        reports = _check(_name_columns(table, chosen), count + 1)
        hashes.append(pd.util.hash_array(reports["report_id"].to_numpy(), categorize=False))
        if (count := count + len(reports)) > 2 * checked:  # early enough, and linear in all
            check_repeats()
            checked = count
        yield from in_blocks(reports)
    check_repeats()


def in_blocks(reports: pd.DataFrame) -> list[pd.DataFrame]:
    """Each of about BLOCK_CHARACTERS, with short reports counted as longer so that the rows are bounded too."""
    load = (reports["text"].str.len().to_numpy().clip(BLOCK_CHARACTERS // BLOCK_ROWS // 2)).cumsum()
    starts = np.flatnonzero(np.diff(load // BLOCK_CHARACTERS, prepend=-1))
    return [reports.iloc[start:end] for start, end in zip(starts, [*starts[1:], len(reports)], strict=False)]


def as_reports(reports: pd.DataFrame) -> pd.DataFrame:
    """Check a caller's own table as a file would be checked."""
    if not isinstance(reports, pd.DataFrame):
        raise InputError(f"reports must be a DataFrame from read_reports, not {type(reports).__name__}.")
    if reports.empty:
        raise InputError("The table of reports has no rows. Check how it was filtered.")
    checked = _check(_name_columns(reports, dict.fromkeys(KNOWN_NAMES)))
    checked.attrs = reports.attrs
    return checked


def patient_groups(reports: pd.DataFrame, no_patient: bool) -> np.ndarray:
    """A number per report, shared by reports that must stay on one side of every split."""
    if no_patient:
        return linked(pd.factorize(text_fingerprints(reports["text"]))[0], evident_patients(reports))
    if "patient_id" not in reports:
        likely = [
            name
            for name in reports.columns
            if re.fullmatch(r"(?i)mrn|\w*(?:patient|pat_|subject)[\w ]{0,9}", str(name))
        ]
        raise InputError(
            f"There is no patient column{f' (is it {likely[0]!r}?)' if likely else ''}, and one patient's "
            "reports must not be in both training and testing. "
            "Name it with `patient` or, if each report is from a different patient, add `no_patient=True`."
        )
    refuse_blank_patients(reports)
    return pd.factorize(reports["patient_id"].str.casefold())[0]


def evident_patients(reports: pd.DataFrame) -> np.ndarray:
    """A number per row. Ids that repeat are one patient, even where each row was said to be a different one.

    A blank id links nothing, and nor does a placeholder that most rows have.
    """
    own = np.arange(len(reports))
    if "patient_id" not in reports:
        return own
    ids = reports["patient_id"].str.casefold()
    patient = pd.factorize(ids)[0]
    placeholder = np.bincount(patient)[patient] > len(reports) / 2
    return pd.factorize(np.where(ids.isin(BLANK) | placeholder, len(reports) + own, patient))[0]


def linked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups in which rows are together if they are in either grouping."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    second = second + first.max() + 1
    size = second.max() + 1
    links = coo_array((np.ones(len(first)), (first, second)), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0]


def refuse_blank_patients(reports: pd.DataFrame) -> None:
    if (blank := (reports["patient_id"] == "").to_numpy()).any():
        raise InputError(f"The patient is blank in {rows_of(reports, blank)}. Fill it in, or remove the row.")


def identifying_columns(reports: pd.DataFrame, named: Iterable[str]) -> list[str]:
    """The ids, the columns whose headers say that they hold a person's name or number, and those `named`."""
    named = [named] if isinstance(named, str) else named
    found = [column for column in reports.columns if IDENTIFYING.fullmatch(re.sub(r"[\W_]+", "", str(column).lower()))]
    found = [name for name in found if name in OPTIONS or not _is_yes_no(reports[name])]  # nursing_home_resident
    return list(dict.fromkeys([*found, *(require_column(reports, name, "known") for name in named)]))


def _is_yes_no(column: pd.Series) -> bool:
    values = set(as_text(column).str.strip().str.casefold().unique()) - BLANK
    return bool(values) and values <= YES | NO | {"unknown"}


def known_values(reports: pd.DataFrame, named: Iterable[str]) -> list[list[str]]:
    return reports[identifying_columns(reports, named)].apply(as_text).to_numpy().tolist()


def text_fingerprints(texts: Iterable[str]) -> np.ndarray:
    """Equal for texts that differ only in letter case or spacing."""
    return pd.util.hash_array(
        np.array([" ".join(normalize("NFC", text).lower().split()) for text in texts], dtype=object)
    )


def _expected(chosen: dict[str, str | None]) -> list[str]:
    return [name for role, given in chosen.items() for name in ([given] if given else KNOWN_NAMES[role])]


def _name_columns(table: pd.DataFrame, chosen: dict[str, str | None]) -> pd.DataFrame:
    found = {}
    for role, given in chosen.items():
        known = next(filter(None, (find_column(table, name) for name in KNOWN_NAMES[role])), None)
        if given or known or role == "text":
            found[role] = require_column(table, given or known or role, OPTIONS[role])
    front = pd.DataFrame({role: as_text(table[column]) for role, column in found.items()})
    for role in front.columns.drop("text"):
        front[role] = front[role].str.strip()
    rest = table.drop(columns=list(found.values()))
    rest = rest.rename(columns=lambda name: f"{name}_original" if column_key(name) in found else name)
    return pd.concat([front, rest], axis="columns")


def _join_lines(table: pd.DataFrame, line: str) -> pd.DataFrame:
    if "report_id" not in table:
        raise InputError("`line` needs the column that says which report a line belongs to. Name it with `id`.")
    numbers = pd.to_numeric(table[line].str.strip(), errors="coerce")
    if (bad := (numbers.isna() & (table["text"] != "")).to_numpy()).any():
        raise InputError(f"The line number is missing or not a number in {rows_of(table, bad)}. Correct it.")
    if (bad := (table[["report_id"]].assign(line=numbers).duplicated() & numbers.notna()).to_numpy()).any():
        raise InputError(f"A report's line number repeats in {rows_of(table, bad)}. Check `id` and `line`.")
    others = table.drop(columns=[line, "text"])
    values = others.where(others != "").drop(columns="report_id").groupby(table["report_id"], sort=False)
    distinct = values.nunique()
    if "patient_id" in distinct and distinct["patient_id"].max() > 1:
        raise InputError("Lines of one report have different patients. Check `id` and `patient`.")
    lines = table.iloc[np.argsort(numbers.to_numpy(), kind="stable")]
    texts = lines["text"].replace("NULL", "").groupby(lines["report_id"]).agg("\n".join).str.strip("\n")
    # A value that changes between lines has no single meaning for the report, so it is left blank.
    merged = values.first().where(distinct == 1).fillna("").assign(text=texts).reset_index()
    return merged[table.columns.drop(line)].set_axis(table.index[~table["report_id"].duplicated()])


def _check(reports: pd.DataFrame, first: int = 1) -> pd.DataFrame:
    if "report_id" not in reports:
        reports.insert(0, "report_id", pd.array([str(number) for number in range(first, first + len(reports))], "str"))
    ids = reports["report_id"]
    if (bad := (ids == "").to_numpy()).any():
        raise InputError(f"The report id is blank in {rows_of(reports, bad)}. Fill it in, or remove the row.")
    if (bad := ids.duplicated(keep=False).to_numpy()).any():
        raise InputError(f"Report ids repeat in {rows_of(reports, bad)}. {_REPEATS}")
    if (bad := (reports["text"].str.len() > MAX_REPORT_CHARACTERS).to_numpy()).any():
        raise InputError(
            f"The text in {rows_of(reports, bad)} is over the limit of {MAX_REPORT_CHARACTERS:,} characters. "
            "Put each report in a row of its own."
        )
    for role in ("report_id", "patient_id"):
        if role in reports and (bad := reports[role].str.fullmatch(r"\d[.,]\d+E\+\d\d").to_numpy()).any():
            raise InputError(
                f"Excel has rounded the {role} in {rows_of(reports, bad)} to a number like 1.23E+11. "
                "Export it again with that column formatted as text."
            )
    return reports
