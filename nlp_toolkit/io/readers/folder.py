"""A folder with a text file for each report."""

from collections.abc import Iterator

import pandas as pd

from nlp_toolkit.errors import InputError
from nlp_toolkit.io.decoding import read_text
from nlp_toolkit.io.readers.registry import FOLDER, Source, reads


@reads(FOLDER)
def read_folder(source: Source) -> Iterator[pd.DataFrame]:
    folder = source.path
    files = sorted(file for file in folder.rglob("[!.]*") if file.suffix.lower() == ".txt")
    if not files:
        raise InputError(f"The folder {folder} holds no .txt file. Name a file, or a folder of text reports.")
    names = [file.relative_to(folder).with_suffix("") for file in files]
    table = pd.DataFrame({"report_id": [name.as_posix() for name in names]}, index=range(1, len(files) + 1))
    subfolders = [name.parts[0] if len(name.parts) > 1 else "" for name in names]
    if any(subfolders):
        table["folder"] = subfolders
    texts = []
    for position, file in enumerate(files, 1):
        try:
            texts.append(read_text(file, source.named_encoding))
        except InputError as error:  # file names are often record numbers
            raise InputError(str(error).replace(file.name, f"File {position} (by name) in {folder}")) from None
    yield table.assign(text=texts)
