"""The columns that go with a variable: `edema_probability`, `edema_source` and the rest, beside `edema`.

Names are compared here as they are spelt. To allow for letter case and spaces, give the result of `column` to
`io.tables.find_column`, or compare names that have been through `io.tables.column_key`.
"""

from collections.abc import Iterable
from enum import Enum, unique


@unique
class Role(Enum):
    """What a column says about its variable: the suffix of its name, and its meaning for the manual.

    Examples
    --------
    >>> Role.REVIEW.column("edema")
    'edema_review'
    >>> Role.REVIEW.variable_of("edema_review")
    'edema'
    """

    PROBABILITY = ("_probability", "The probability of the finding or, where no class is the finding, of the answer.")
    REVIEW = ("_review", "1 where a person should check the answer, and otherwise 0.")
    REASON = ("_reason", "Why the answer is flagged for review; blank where it is not.")
    SOURCE = ("_source", "Where the value came from: `random` or `guided` if from a person, or else `model`.")
    MODEL = ("_model", "A model's answer, kept apart from people's labels. It can train a model, and never test one.")
    EVIDENCE = ("_evidence", "The sentence that decided the answer, redacted.")
    FIRST_DATE = ("_first_date", "The date of the patient's first positive report.")
    EXCERPT = ("_excerpt", "The words that a language model quoted for its answer, redacted.")
    ERROR = ("_error", "Why a language model's answer is missing.")

    def __init__(self, suffix: str, meaning: str) -> None:
        self.suffix = suffix
        self.meaning = meaning

    def column(self, variable: str) -> str:
        """The name of the variable's column with this role."""
        return f"{variable}{self.suffix}"

    def variable_of(self, column: str) -> str | None:
        """The variable that a column so named would go with, or None if it lacks this role's suffix."""
        if not column.endswith(self.suffix):
            return None
        return column.removesuffix(self.suffix)

    def variables_in(self, columns: Iterable[object]) -> list[str]:
        """The variables that have a column with this role among `columns`, whether or not they are there too."""
        variables = [self.variable_of(str(column)) for column in columns]
        return [variable for variable in variables if variable]
