"""From a file to its text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes
from python_calamine import CalamineError

from nlp_toolkit.errors import InputError

MAX_FILE_BYTES = 4 * 2**30


def read_text(path: Path, encoding: str | None = None) -> str:
    """The file's text, with Unix line ends."""
    with open_text(path, encoding or encoding_of(path)) as file:
        blocks: list[str] = []
        for block in iter(lambda: file.read(2**24), ""):
            check_size(path, len(blocks) * 2**24)
            blocks.append(not_binary(block))
    return "".join(blocks)


def check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{path.name} is over the limit of {MAX_FILE_BYTES / 2**30:g} GB. Export it in parts. "
            "Only predict and redact read larger files, as CSV or Parquet."
        )


@contextmanager
def reading(path: Path, kind: str, *also: type[Exception]) -> Iterator[None]:
    """Libraries' messages can quote the data, so none is passed on."""
    try:
        yield
    except (CalamineError, pa.ArrowException, zlib.error, EOFError, OSError, *also) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(
            f"{path.name} cannot be read as {kind}: it is damaged, cut off, locked by a password "
            "or of another type. Export it again."
        ) from None


@contextmanager
def open_binary(path: Path) -> Iterator[Any]:
    with reading(path, "gzip"), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        yield file


def encoding_of(path: Path) -> str:
    """Judged by the first lines that are not plain ASCII."""
    with open_binary(path) as file:
        blocks = iter(lambda: file.read(2**20) + file.readline(2**23), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
        sample += file.read(len(sample) % 2 if b"\0" in sample else 0)  # UTF-16 comes in pairs
    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    return match.encoding if match else "utf_8"


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    try:
        with open_binary(path) as file:
            name = codecs.lookup(encoding).name
            yield io.TextIOWrapper(file, "utf-8-sig" if name == "utf-8" else name)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Try utf-8 or cp1252 as the `encoding`.") from None
    except UnicodeError:
        raise InputError(
            f"{path.name} is not text in {encoding}. Name its encoding with `encoding`, "
            "or save it as CSV (UTF-8), .xlsx or .parquet."
        ) from None


def not_binary(text: str) -> str:
    if text.count("\0") > max(1, len(text) // 1000):  # a database may leave a stray one
        raise UnicodeError
    return text
