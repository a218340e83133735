"""`redact`: reports without their identifiers, and a sample for a person to audit."""

import filecmp
import hmac
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from nlp_toolkit.data.reports import as_reports, in_blocks, known_values, report_blocks
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.output import Output, claimed, staged
from nlp_toolkit.io.tables import Paths, as_paths
from nlp_toolkit.io.writing import FORMATS, write_blocks
from nlp_toolkit.parallel import Workers, run_jobs
from nlp_toolkit.privacy.english import is_english
from nlp_toolkit.privacy.kept_columns import kept_columns
from nlp_toolkit.privacy.names import Span
from nlp_toolkit.privacy.redaction import replace_spans
from nlp_toolkit.privacy.settings import Privacy
from nlp_toolkit.report.page import Section, render, shown
from nlp_toolkit.text.language import beyond_redaction
from nlp_toolkit.workflows.checkpoint import resumed_blocks

AUDITED = 50
SHORTEST_KEY = 16
NOT_ENGLISH = "NOT ENGLISH"
ID_COLUMNS = ["report_id", "patient_id"]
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
    privacy = Privacy.of({"known": known, "patterns": patterns, "ner": ner})
    work = _Redactor(secret, [keep] if isinstance(keep, str) else keep, privacy, language, accept_incomplete)
    large = bool(ner) or reports["text"].str.len().sum() > WORTH_PROCESSES
    parts = run_jobs(work, in_blocks(reports), "Redacting", scheduler or (jobs if large else 1), processes=True)
    redacted = pd.concat(parts)
    redacted.attrs = {}
    return redacted


def private_folder(out: Path) -> Path:
    """Beside share.2024.csv, share.2024-private."""
    suffix = next((suffix for suffix in FORMATS if out.name.lower().endswith(suffix)), "")
    return out.with_name(f"{out.name[: len(out.name) - len(suffix)]}-private")


def redact_file(
    paths: Paths, output: Output, key_file: Path | None, reading: dict[str, Any], jobs: Workers, **options: Any
) -> tuple[int, int]:
    """From file to file, in bounded memory and resumably. Counts the reports, and those withheld as not English.

    The private folder gets the audit page and the way back from the pseudonyms, before the output appears.
    """
    private = private_folder(output.target)
    work = _Redactor(b"", options["keep"], Privacy.of(options), options["language"], options["accept_incomplete"])
    work(next(report_blocks(paths, **reading)).head(AUDITED))  # faults in the options show before anything is written
    work = replace(work, key=_read_key(key_file or _own_key(private)))
    large = options["ner"] or sum(path.stat().st_size for path in as_paths(paths)) > WORTH_PROCESSES // 2
    jobs = jobs if large or isinstance(jobs, str) else 1
    rows = 0
    withheld = 0

    def counting(blocks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        nonlocal rows, withheld
        for block in blocks:
            rows += len(block)
            withheld += int((block["text"] == f"[{NOT_ENGLISH}]").sum())
            yield block

    with (
        claimed(private) as private_output,
        resumed_blocks(work, paths, reading, work, output.scratch, "Redacting", jobs, True) as blocks,
        output.draft() as draft,
    ):
        write_blocks(counting(blocks()), draft)
        _write_private(private_output, zip(report_blocks(paths, **reading), blocks(), strict=True), rows, work)
    return rows, withheld


def _write_private(
    output: Output, blocks: Iterable[tuple[pd.DataFrame, pd.DataFrame]], rows: int, work: "_Redactor"
) -> None:
    """From each block as it was and as it is redacted."""
    audited = np.sort(np.random.default_rng(0).choice(rows, min(AUDITED, rows), replace=False))
    sample = []

    def links() -> Iterator[pd.DataFrame]:
        start = 0
        for original, redacted in blocks:
            inside = audited[(audited >= start) & (audited < start + len(original))]
            sample.append(original.iloc[inside - start].copy())
            start += len(original)
            pseudonyms = redacted.filter(ID_COLUMNS).add_suffix("_pseudonym").set_axis(original.index)
            yield pd.concat([original.filter(ID_COLUMNS), pseudonyms], axis="columns")

    with output.draft() as draft:
        draft.mkdir(mode=0o700)
        write_blocks(links(), draft / "links.csv")
        _keep_earlier_links(output.target, draft)
        page = _audit_page(pd.concat(sample), work)
        (draft / "audit.html").write_text(page, encoding="utf-8")


def _keep_earlier_links(private: Path, draft: Path) -> None:
    """An earlier output may have been shared, so its links stay, as links-1.csv and so on."""
    earlier = private / "links.csv"
    if earlier.exists() and not filecmp.cmp(earlier, draft / "links.csv", shallow=False):
        names = (f"links-{number}.csv" for number in count(1))
        shutil.copy2(earlier, draft / next(name for name in names if not (private / name).exists()))


def _own_key(private: Path) -> Path:
    """The key in the private folder, which is made if there is none."""
    path = private / "key.txt"
    private.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        with staged(path) as draft:
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_hex(32), encoding="utf-8")
    return path


def _read_key(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(
            f"There is no key {path}. Name the key.txt of an earlier run, or leave out `key` to get new pseudonyms."
        )
    key = path.read_bytes().strip()
    if len(key) < SHORTEST_KEY:
        raise InputError(
            f"The key in {path} is under {SHORTEST_KEY} characters, and could be guessed. Leave out `key` to make one."
        )
    return key


def _audit_page(sample: pd.DataFrame, work: "_Redactor") -> str:
    """A random sample, before and after, side by side. It holds identifiers."""
    rows = []
    for row, text, spans in zip(sample.index, sample["text"], work.spans(sample), strict=True):
        marked = Markup()
        at = 0
        for span in spans:
            marked += text[at : span.start] + Markup("<mark>%s</mark>") % text[span.start : span.end]
            at = span.end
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
    privacy: Privacy
    language: str | None
    accept_incomplete: bool

    def __call__(self, reports: pd.DataFrame) -> pd.DataFrame:
        if not self.accept_incomplete and beyond_redaction(reports["text"], self.language):
            raise InputError(
                "Some of these reports are not English, and the rules for names and places are. Add a spaCy model for "
                "the language with `ner` if you can, then add `accept_incomplete=True` and have a person check it."
            )
        kept = kept_columns(reports, self.keep, self.privacy)
        ids = reports.filter(ID_COLUMNS)
        columns = {role: [self._pseudonym(role, value) for value in ids[role].tolist()] for role in ids}
        pairs = zip(reports["text"].tolist(), self.spans(reports), strict=True)
        columns["text"] = [replace_spans(text, spans) for text, spans in pairs]
        return pd.concat([pd.DataFrame(columns, index=reports.index), kept], axis="columns")

    def spans(self, reports: pd.DataFrame) -> Iterator[list[Span]]:
        """What goes from each report. A stray one in another language goes whole, as its names would be missed."""
        for text, values in zip(reports["text"].tolist(), known_values(reports, self.privacy.known), strict=True):
            readable = self.accept_incomplete or is_english(text)
            yield self.privacy.spans(text, values) if readable else [Span(0, len(text), NOT_ENGLISH)]

    def _pseudonym(self, role: str, value: str) -> str:
        message = f"{role}:{value.casefold() if role == 'patient_id' else value}".encode()
        return value and role[0].upper() + hmac.digest(self.key, message, "sha256")[:10].hex()
