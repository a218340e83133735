"""JSON Lines: an object on each line."""

import json
from collections.abc import Iterator

import pandas as pd

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import read_text
from nlp_toolkit.io.readers.registry import Source, reads


@reads(".jsonl", ".ndjson", ".json")
def read_json_lines(source: Source) -> Iterator[pd.DataFrame]:
    records = {}
    lines = read_text(source.path, source.encoding).split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            records[number] = dict(json.loads(line).items())
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"Line {number} of {source.path.name} is not a JSON object. Save one whole object on each line."
            ) from None
    yield pd.DataFrame(list(records.values()), index=list(records), dtype=object)
