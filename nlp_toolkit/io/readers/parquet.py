"""Parquet, a block at a time."""

from collections.abc import Iterator

import pandas as pd

from nlp_toolkit.io.decoding import open_binary, reading
from nlp_toolkit.io.delimited import BLOCK_ROWS
from nlp_toolkit.io.readers.registry import Source, reads

BUFFER_BYTES = 2**20  # without a buffer, Arrow loads a whole row group, which can be the whole file
PANDAS_INDEX = "__index_level_"  # how pandas names the row numbers that it saves


@reads(".parquet", ".pq")
def read_parquet(source: Source) -> Iterator[pd.DataFrame]:
    from pyarrow.parquet import ParquetFile

    with open_binary(source.path) as raw, reading(source.path, "Parquet", ValueError):
        file = ParquetFile(raw, buffer_size=BUFFER_BYTES, pre_buffer=False)
        first_row = 1
        for batch in file.iter_batches(BLOCK_ROWS, use_threads=False):
            batch.validate(full=True)
            table = batch.replace_schema_metadata().to_pandas(integer_object_nulls=True)
            table = table.drop(columns=[name for name in table.columns if name.startswith(PANDAS_INDEX)])
            yield table.set_axis(range(first_row, first_row + len(table)))
            first_row += len(table)
