"""`ask`: labels from a language model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from nlp_toolkit.data.reports import as_reports, known_values
from nlp_toolkit.data.sources import MODEL
from nlp_toolkit.data.tables import column_key
from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.answer_cache import open_cache
from nlp_toolkit.labelling.answers import Answer
from nlp_toolkit.labelling.chat import Chat
from nlp_toolkit.labelling.endpoint import connect, is_cloud_model, is_local
from nlp_toolkit.labelling.failures import FailureWatch
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.text.language import beyond_redaction
from nlp_toolkit.text.redaction import check_patterns, identifier_spans, replace_spans

OVERLAP = 300  # characters shared by neighbouring parts of a long report


def ask(
    reports: pd.DataFrame,
    questions: Mapping[str, str],
    *,
    url: str,
    llm: str,
    allow_remote: bool = False,
    cache: str | os.PathLike[str] | None = None,
    part_length: int = 4000,
    timeout: float = 120,
    retries: int = 2,
    language: str | None = None,
    known: Sequence[str] = (),
    patterns: Mapping[str, str] | None = None,
    ner: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Put each yes/no question to the model `llm` at an OpenAI-compatible `url`, for each report.

    For each question's name: the answer (missing where it failed), `_source`, a redacted `_excerpt`, and `_error`.
    A report over `part_length` characters is read in parts. With a `cache` file, nothing is asked twice.
    """
    reports = as_reports(reports)
    patterns = check_patterns(patterns)
    known = [known] if isinstance(known, str) else known
    if not questions or {"report_id", "patient_id", "text"} & set(map(column_key, questions)):
        raise InputError("Give each question a name of its own: --question NAME=TEXT.")
    if part_length < 3 * OVERLAP or timeout <= 0 or not 0 <= retries <= 10:
        raise InputError(f"--part-length must be {3 * OVERLAP} or more, --timeout over 0, and --retries from 0 to 10.")

    remote = not is_local(url) or is_cloud_model(llm)
    if remote and not allow_remote:
        raise _would_leave(url)

    with connect(url, llm, timeout) as endpoint, open_cache(cache, endpoint.url, llm, seed) as stored:
        remote = remote or endpoint.forwards(llm)
        if remote and not allow_remote:
            raise _would_leave(url)
        if remote and beyond_redaction(reports["text"], language):
            raise InputError("Redaction is English only, so these reports cannot be sent away. Use a local server.")
        chat = Chat(endpoint, llm, retries, seed, remote)
        watches = {name: FailureWatch(name) for name in questions}

        def answer(question: str, part: str) -> Answer:
            if earlier := stored.get(question, part):
                return earlier
            fresh = chat.ask(question, part)
            if not fresh.error:
                stored.put(question, part, fresh)
            return fresh

        def label(report: tuple[str, list[str]]) -> dict[str, object]:
            text, row = report[0], dict[str, object]()
            spans = identifier_spans(*report, patterns, ner)
            if remote:
                text, spans = replace_spans(text, spans), []
            for name, question in questions.items():
                found, at = Answer(None, error="empty report"), 0
                for number, (offset, part) in enumerate(_parts(text, part_length)):
                    own = answer(question, part)
                    watches[name].note(own)
                    if own.yes or not number or own.error:  # a yes anywhere decides; a no needs every part
                        found, at = own, offset
                    if own.yes:
                        break
                excerpt = replace_spans(text, spans, at + found.start, at + found.end) if found.end else ""
                row |= {
                    name: found.yes,
                    f"{name}_source": MODEL,
                    f"{name}_excerpt": " ".join(excerpt.split()),
                    f"{name}_error": found.error,
                }
            return row

        work = list(zip(reports["text"], known_values(reports, known), strict=True))
        rows = list(run_jobs(label, work, "Asking the language model", jobs or 2))
    answers = pd.DataFrame(rows, reports.index).astype(dict.fromkeys(questions, "Int8"))
    for name in questions:
        if answers[name].isna().all():
            raise watches[name].nothing_answered()
    return pd.concat([reports.filter(["report_id", "patient_id"]), answers], axis="columns")


def _would_leave(url: str) -> InputError:
    if is_local(url):
        problem = "That model runs in a cloud, so reports would leave this computer. Use a local model"
    else:
        problem = (
            "That address is not on this computer, so reports would leave it. Use a local server such as "
            "http://127.0.0.1:8080/v1"
        )
    return InputError(f"{problem} or, if your institution permits it, add --allow-remote to send redacted text.")


def _parts(text: str, length: int) -> Iterator[tuple[int, str]]:
    """Cut at the ends of sentences where there are any, so that a negation stays with what it negates."""

    def boundary(first: int, last: int) -> int:
        for pattern in (r"[.!?]\s|\n", r"\s"):
            if ends := [match.end() for match in re.finditer(pattern, text[first:last])]:
                return first + ends[-1]
        return last

    start = 0
    while len(text) - start > length:
        end = boundary(start + length - OVERLAP // 2, start + length)
        yield start, text[start:end]
        start = boundary(end - 2 * OVERLAP, end - OVERLAP // 2)
    if text[start:].strip():
        yield start, text[start:]
