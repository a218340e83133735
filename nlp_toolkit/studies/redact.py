"""`redact`: reports without their identifiers, and a sample for a person to audit."""

import hmac
import secrets
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from nlp_toolkit.data.reports import as_reports, identifying_columns, known_values
from nlp_toolkit.data.tables import require_column
from nlp_toolkit.data.writing import staged, write_table
from nlp_toolkit.errors import InputError
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.report.page import Section, render
from nlp_toolkit.studies.cohort import foreign_language
from nlp_toolkit.text.corpus import BLOCK
from nlp_toolkit.text.redaction import check_patterns, identifier_spans, replace_spans

AUDITED = 50
WORTH_PROCESSES = 10_000_000  # characters; below this, starting workers costs more than it saves


def redact_reports(
    reports: pd.DataFrame,
    *,
    keep: Sequence[str] = (),
    key: str | bytes | None = None,
    known: Sequence[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    language: str | None = None,
    accept_incomplete: bool = False,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Pseudonyms for the ids, the redacted text, and the columns in `keep`; nothing else.

    The same secret `key` gives the same pseudonyms; with none, they can never be linked again. `known` names further
    columns whose values are removed from their row's text.
    """
    reports = as_reports(reports)
    if not accept_incomplete and (language not in (None, "en") or foreign_language(reports["text"], 0.02)):
        raise InputError(
            "Some of these reports are not English, and the rules for names and places are. Add a spaCy model for the "
            "language with --ner if you can, then add --accept-incomplete and have a person check the result."
        )
    kept = [require_column(reports, name, "--keep") for name in ([keep] if isinstance(keep, str) else keep)]
    if unsafe := set(kept) & {"text", *identifying_columns(reports, known)}:
        raise InputError(f"{unsafe.pop()!r} identifies people, so it cannot be kept. Take it out of --keep.")
    secret = secrets.token_bytes(32) if key is None else key.encode() if isinstance(key, str) else key
    blocks = [reports.iloc[start : start + BLOCK] for start in range(0, len(reports), BLOCK)]
    work = partial(_redact_block, secret, kept, known, check_patterns(patterns), ner)
    large = bool(ner) or reports["text"].str.len().sum() > WORTH_PROCESSES
    redacted = pd.concat(run_jobs(work, blocks, "Redacting", jobs if large else 1, processes=True))
    redacted.attrs = {}
    return redacted


def read_key(path: Path) -> str:
    """The key in a file, or a new one if there is no such file."""
    key = path.read_bytes().decode("latin-1").strip() if path.exists() else secrets.token_hex(32)
    if len(key) < 16:
        raise InputError(
            f"The key in {path} is under 16 characters, and could be guessed. Name a new file to make one."
        )
    return key


def save_redacted(
    reports: pd.DataFrame,
    redacted: pd.DataFrame,
    out: Path,
    private: Path,
    key_file: Path,
    key: str,
    **identifiers: Any,
) -> None:
    """The file to share, and beside it a private folder with the audit page and the way back from the pseudonyms."""
    ids = [role for role in ("report_id", "patient_id") if role in reports]
    with staged(out) as draft, staged(private) as folder:
        folder.mkdir(mode=0o700)
        write_table(redacted, draft)
        write_table(
            pd.concat([reports[ids], redacted[ids].add_suffix("_pseudonym")], axis="columns"), folder / "links.csv"
        )
        (folder / "audit.html").write_text(_audit_page(reports, **identifiers), encoding="utf-8")
        if not key_file.exists():
            with staged(folder / key_file.name if key_file.parent == private else key_file) as file:
                file.touch(mode=0o600)
                file.write_text(key, encoding="utf-8")


def _audit_page(
    reports: pd.DataFrame, known: Sequence[str], patterns: Mapping[str, str] | None, ner: str | None
) -> str:
    """A random sample, before and after, side by side. It holds identifiers."""
    sample, rows = reports.sample(min(AUDITED, len(reports)), random_state=0), []
    for row, text, values in zip(sample.index, sample["text"], known_values(sample, known), strict=True):
        spans, marked, at = identifier_spans(text, values, patterns, ner), Markup(), 0
        for span in spans:
            marked, at = (
                marked + text[at : span.start] + Markup("<mark>%s</mark>") % text[span.start : span.end],
                span.end,
            )
        rows.append({"Row": str(row), "Original": marked + text[at:], "Redacted": replace_spans(text, spans)})
    summary = [
        "This page holds identifiers. Do not share it.",
        "Read the right-hand column for anything that could identify a person, and the marks for clinical words that "
        "were lost.",
    ]
    return render(
        "Redaction audit",
        summary,
        [Section(f"{len(rows)} reports drawn at random", [pd.DataFrame(rows, dtype=object)])],
    )


def _redact_block(
    key: bytes,
    kept: list[str],
    known: Sequence[str],
    patterns: Mapping[str, str] | None,
    ner: str | None,
    reports: pd.DataFrame,
) -> pd.DataFrame:
    def pseudonym(role: str, value: str) -> str:
        message = f"{role}:{value.casefold() if role == 'patient_id' else value}".encode()
        return value and role[0].upper() + hmac.digest(key, message, "sha256")[:10].hex()

    columns = {
        role: [pseudonym(role, value) for value in reports[role].tolist()]
        for role in ("report_id", "patient_id")
        if role in reports
    }
    pairs = zip(reports["text"].tolist(), known_values(reports, known), strict=True)
    columns["text"] = [replace_spans(text, identifier_spans(text, values, patterns, ner)) for text, values in pairs]
    return pd.concat([pd.DataFrame(columns, index=reports.index), reports[kept]], axis="columns")
