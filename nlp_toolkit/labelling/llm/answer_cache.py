"""Answers already given, so that a run can resume. The file holds hashes and offsets, and no text."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

import httpx

from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.llm.answers import INSTRUCTIONS, Answer


class AnswerCache:
    def __init__(self, database: sqlite3.Connection, respondent: list[object]) -> None:
        self._database = database
        self._respondent = respondent
        self._lock = Lock()

    def get(self, question: str, text: str) -> Answer | None:
        key = self._key(question, text)
        with self._lock:
            stored = self._database.execute("SELECT yes, start, end FROM answers WHERE key = ?", (key,)).fetchone()
        return Answer(*stored) if stored else None

    def put(self, question: str, text: str, answer: Answer) -> None:
        row = (self._key(question, text), answer.yes, answer.start, answer.end)
        with self._lock, self._database:
            self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", row)

    def _key(self, question: str, text: str) -> str:
        return hashlib.sha256(json.dumps([INSTRUCTIONS, self._respondent, question, text]).encode()).hexdigest()


@contextmanager
def open_cache(path: str | os.PathLike[str] | None, url: httpx.URL, llm: str, seed: int) -> Iterator[AnswerCache]:
    """The address matters because llama.cpp answers to any model's name. A new key or password changes nothing."""
    address = [url.scheme, url.host, url.port, url.raw_path.decode()]
    if path:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", check_same_thread=False)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, yes INT, start INT, end INT)")
            yield AnswerCache(database, [address, llm, seed])
    except sqlite3.Error:
        raise InputError(f"The cache {path} is damaged or cannot be written. Check the disk, or delete it.") from None
