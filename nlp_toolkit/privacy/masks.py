"""Values of a user's own columns that could identify a person, and the names that they get on pages and in models."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Self

import pandas as pd

from nlp_toolkit.data.columns import as_categories, is_plain
from nlp_toolkit.io.saved import study_folder, study_settings
from nlp_toolkit.io.tables import as_text, column_key, read_table
from nlp_toolkit.privacy.settings import Privacy

KEY = "private/masks"  # the table of masks, within a study's folder
MOST_LEVELS = 50  # a column with more is not looked at until it is used


@dataclass(eq=False)
class Masks:
    """A value keeps its mask throughout a study, and in every study of that study's models."""

    privacy: Privacy = field(default_factory=Privacy)
    by_column: dict[str, dict[str, str]] = field(default_factory=dict)  # each value, as it is written, and its mask

    @classmethod
    def of_study(cls, path: str | PathLike[str], not_personal: Sequence[str] | None = None) -> Self:
        """The settings and the masks that a saved study has."""
        masks = cls(Privacy.of(study_settings(path)).adding(Privacy.of({"not_personal": not_personal})))
        file = study_folder(path) / f"{KEY}.csv"
        if file.is_file():
            for column, value, mask in read_table(file).to_numpy()[:, :3]:
                masks.by_column.setdefault(column, {})[value] = mask
        return masks

    def learn(self, name: str, values: Collection[str], strays: Collection[str] = ()) -> dict[str, str]:
        """Those of a column's distinct `values` that need a mask, and theirs. New ones are numbered as they come.

        `strays` are values that occur once, and so are masked on less evidence.
        """
        from nlp_toolkit.privacy.personal import personal_values  # its word lists are slow to load

        if self.privacy.vouches_for(name):
            return {}
        masks = self.by_column.setdefault(column_key(name), {})
        by_key = {value.casefold(): mask for value, mask in masks.items()}
        personal = personal_values(values, self.privacy, strays=strays)
        for value in values:
            if value in personal and value.casefold() not in by_key:
                mask = f"group {len(masks) + 1}"
                masks[value] = mask
                by_key[value.casefold()] = mask
        return {value: by_key[value.casefold()] for value in values if value.casefold() in by_key}

    def learn_table(self, table: pd.DataFrame) -> None:
        """Settle the masks of every column of categories now, so that later studies on other rows agree."""
        for _, column in table.items():
            if column.nunique() <= MOST_LEVELS and not is_plain(as_text(column)):
                self.applied(column)

    def applied(self, column: pd.Series) -> pd.Series:
        """As categories, missing where blank."""
        values = as_categories(column)
        masks = self.learn(str(column.name), values.dropna().unique().tolist())
        return values.mask(values.isin(masks), values.map(masks)) if masks else values

    def tables(self) -> dict[str, pd.DataFrame]:
        """The key, for a study's private folder, if anything is masked."""
        rows = [(column, value, mask) for column, masks in self.by_column.items() for value, mask in masks.items()]
        return {KEY: pd.DataFrame(rows, columns=["column", "value", "shown_as"])} if rows else {}

    def note(self, *shown: pd.DataFrame) -> list[str]:
        """A line for the page, if one of its tables has a mask."""
        masked = any(table.astype("str").stack().str.contains(r"\bgroup \d").any() for table in shown if len(table))
        if not masked or not self.tables():
            return []
        return [
            f"Values that could identify a person are shown as numbered groups. {KEY}.csv has the key. A column that "
            "names no person can be shown as it is, with the setting not_personal."
        ]
