"""`redact`: reports without their identifiers, and a sample for a person to audit."""

import hmac
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from nlp_toolkit.data.reports import as_reports, identifying_columns, in_blocks, known_values, report_blocks
from nlp_toolkit.data.tables import Paths, as_paths, require_column
from nlp_toolkit.data.writing import staged, write_blocks
from nlp_toolkit.errors import InputError
from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.report.page import Section, render, shown
from nlp_toolkit.studies.checkpoint import resumed_blocks
from nlp_toolkit.text.language import beyond_redaction
from nlp_toolkit.text.redaction import check_patterns, identifier_spans, replace_spans

AUDITED = 50
_ORIGINAL = {"report_id": "(report)", "patient_id": "(patient)"}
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
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Pseudonyms for the ids, the redacted text, and the columns in `keep`; nothing else.

    The same secret `key` gives the same pseudonyms; with none, they can never be linked again. `known` names further
    columns whose values are removed from their row's text.
    """
    reports = as_reports(reports)
    secret = secrets.token_bytes(32) if key is None else key.encode() if isinstance(key, str) else key
    work = _Redactor(
        secret, [keep] if isinstance(keep, str) else keep, known, patterns, ner, language, accept_incomplete
    )
    large = bool(ner) or reports["text"].str.len().sum() > WORTH_PROCESSES
    parts = run_jobs(work, in_blocks(reports), "Redacting", scheduler or (jobs if large else 1), processes=True)
    redacted = pd.concat(parts).drop(columns=list(_ORIGINAL.values()), errors="ignore")
    redacted.attrs = {}
    return redacted


def redact_file(
    paths: Paths, out: Path, private: Path, key_file: Path, reading: dict[str, Any], jobs: Workers, **options: Any
) -> int:
    """From file to file, in bounded memory and resumably. Returns the number of reports.

    The folder `private` gets the audit page and the way back from the pseudonyms.
    """
    first = next(report_blocks(paths, **reading))
    work = _Redactor(b"", **options)
    work(first.head(AUDITED))  # faults in the options come to light before anything is written
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    work, rows = replace(work, key=_key(key_file)), 0
    large = options["ner"] or sum(path.stat().st_size for path in as_paths(paths)) > WORTH_PROCESSES // 2
    jobs = jobs if large or isinstance(jobs, str) else 1

    def shared(blocks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        nonlocal rows
        for block in blocks:
            rows += len(block)
            yield block.drop(columns=list(_ORIGINAL.values()), errors="ignore")

    def links(block: pd.DataFrame) -> pd.DataFrame:
        roles = [role for role in _ORIGINAL if _ORIGINAL[role] in block]
        return pd.DataFrame(
            {role: block[_ORIGINAL[role]] for role in roles} | {f"{role}_pseudonym": block[role] for role in roles}
        )

    with resumed_blocks(work, paths, reading, work, out, "Redacting", jobs, True) as blocks, staged(out) as draft:
        write_blocks(shared(blocks()), draft)
        write_blocks(map(links, blocks()), private / "links.csv")
        drawn, start, sample = np.random.default_rng(0).choice(rows, min(AUDITED, rows), replace=False), 0, []
        for block in report_blocks(paths, **reading):
            sample.append(block.iloc[np.sort(drawn[(drawn >= start) & (drawn < start + len(block))]) - start].copy())
            start += len(block)
        with staged(private / "audit.html") as page:
            page.write_text(_audit_page(pd.concat(sample), work.known, work.patterns, work.ner), encoding="utf-8")
    return rows


def _key(path: Path) -> bytes:
    """The key in a file, which is made if there is none."""
    if not path.exists():
        with staged(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_hex(32), encoding="utf-8")
    if len(key := path.read_bytes().strip()) < 16:
        raise InputError(
            f"The key in {path} is under 16 characters, and could be guessed. Name a new file to make one."
        )
    return key


def _audit_page(sample: pd.DataFrame, known: Sequence[str], patterns: Mapping[str, str] | None, ner: str | None) -> str:
    """A random sample, before and after, side by side. It holds identifiers."""
    rows = []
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
        [Section(f"{len(rows)} reports drawn at random", [shown(rows)])],
    )


@dataclass(frozen=True)
class _Redactor:
    key: bytes
    keep: Sequence[str]
    known: Sequence[str]
    patterns: Mapping[str, str] | None
    ner: str | None
    language: str | None
    accept_incomplete: bool

    def __call__(self, reports: pd.DataFrame) -> pd.DataFrame:
        """A block, redacted, with its original ids still beside it."""
        if not self.accept_incomplete and beyond_redaction(reports["text"], self.language):
            raise InputError(
                "Some of these reports are not English, and the rules for names and places are. Add a spaCy model for "
                "the language with --ner if you can, then add --accept-incomplete and have a person check the result."
            )
        kept = list(dict.fromkeys(require_column(reports, name, "--keep") for name in self.keep))
        if unsafe := set(kept) & {"text", *identifying_columns(reports, self.known)}:
            raise InputError(f"{unsafe.pop()!r} identifies people, so it cannot be kept. Take it out of --keep.")
        ids, patterns = reports.filter(list(_ORIGINAL)), check_patterns(self.patterns)
        columns = {role: [self._pseudonym(role, value) for value in ids[role].tolist()] for role in ids}
        pairs = zip(reports["text"].tolist(), known_values(reports, self.known), strict=True)
        columns["text"] = [
            replace_spans(text, identifier_spans(text, values, patterns, self.ner)) for text, values in pairs
        ]
        parts = [pd.DataFrame(columns, index=reports.index), reports[kept], ids.rename(columns=_ORIGINAL)]
        return pd.concat(parts, axis="columns")

    def _pseudonym(self, role: str, value: str) -> str:
        message = f"{role}:{value.casefold() if role == 'patient_id' else value}".encode()
        return value and role[0].upper() + hmac.digest(self.key, message, "sha256")[:10].hex()
