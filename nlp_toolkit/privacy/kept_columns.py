"""The columns that `redact` copies beside the text. They are judged by what they hold, as well as by their names.

A platelet count and a record number can look alike. So a number that could identify passes only in a column whose name
says that it is a quantity or a clinical code, or for which the user vouches.
"""

from collections.abc import Sequence

import pandas as pd

from nlp_toolkit.data.labels import BLANK
from nlp_toolkit.data.positive import NO, YES
from nlp_toolkit.data.reports import identifying_columns
from nlp_toolkit.data.sources import has_source, source_of
from nlp_toolkit.data.variable_columns import Role
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import as_text, column_key, require_column, rows_of
from nlp_toolkit.privacy import headers
from nlp_toolkit.privacy.ages import is_age, with_oldest_pooled
from nlp_toolkit.privacy.personal import LONGEST_VALUE, personal_values
from nlp_toolkit.privacy.settings import Privacy

MOST_WORDS = 6  # in a category's name
MANY_VALUES = 40  # more than a classification has
FEW_VALUES = 12  # as many as a scale has; so few cannot be told from a numbering
SMALLEST_RECORD_NUMBER = 10_000  # a single one is suspect: it could also be a postcode, or a date as programs write it
SMALLEST_SERIAL_NUMBER = 1_000  # a column of these is suspect
LARGEST_QUANTITY = 100_000_000  # beyond any cost or count; phone and insurance numbers are longer
YEARS = (1900, 2100)
MOST_ROWS_A_NUMBER = 5  # on average; with more, a run of numbers with no gap is natural for a measurement
NEARLY_ALL = 0.95  # of a column's values

_NUMBER = r"[+-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
_GROUPED_NUMBER = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"  # 12,500.00
_SIGN_OR_UNIT = r"^[<>≤≥$€£]=? ?(?=\d)|(?<=\d) ?(?:[%€]|[kmcdµun]?(?:g|m|L|l|Gy|IU|U)(?:/\w{1,3})?)$"
_COMPACT_DATE = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_PRECISE = r"[+-]?\d+[.,]\d{4,}"  # in degrees, four decimals find a house
_GREAT_AGE = r"(?:^|\D)(?:9[1-9]|1[0-2]\d)(?:\D|$)"
_ICD_CODE = r"[A-Z]\d\d\.\w{1,4}|[89]\d{3}/[0-369]"  # these need no name to be known
_CLINICAL_CODE = rf"{_ICD_CODE}|(?:\d{{3,5}}|\d{{4}}[A-Z]|[A-Z]\d{{2,4}}[A-Z]?)(?:-\w\w)?"  # also CPT, HCPCS and DRG
_LONG_CODE_SYSTEMS = {"snomed", "sct", "loinc", "ndc", "rxnorm", "rxcui"}
_YEAR_OR_ROUND_NUMBER = r"(?<![\d.])(?:(?:19|20)\d\d|\d{2,3}(?:00|99))(?!\d)"  # as in FY2019, or 1000-1999

_RECORD_NUMBER = "holds what may be a record number or a date"
_TELLS_APART = "tells most rows apart, as an identifier does"


def kept_columns(reports: pd.DataFrame, keep: Sequence[str], privacy: Privacy) -> pd.DataFrame:
    """With each label goes its source, so that a model's answers are never shared as people's."""
    names = list(dict.fromkeys(require_column(reports, name, "keep") for name in keep))
    identifying = {"text", *identifying_columns(reports, privacy.known)}
    kept = {}
    for name in names:
        if name in identifying:
            raise InputError(f"{name!r} identifies people, so it cannot be kept. Take it out of `keep`.")
        kept[name] = reports[name] if privacy.vouches_for(name) else _checked(reports, name, privacy)
        if has_source(reports, name) and Role.SOURCE.column(column_key(name)) not in map(column_key, names):
            kept[Role.SOURCE.column(name)] = source_of(reports, name)
    return pd.DataFrame(kept, index=reports.index)


def _checked(reports: pd.DataFrame, name: str, privacy: Privacy) -> pd.Series:
    problem = _problem(reports, name, privacy)
    if problem:
        raise InputError(
            f"{name!r} {problem}, so it cannot be kept. Take it out of `keep`, or recode it as small numbers or plain "
            "words. If its values name no person, say so with `not_personal`."
        )
    return with_oldest_pooled(reports[name])


def _problem(reports: pd.DataFrame, name: str, privacy: Privacy) -> str | None:
    """Why a column cannot be kept, in words that follow its name."""
    column = as_text(reports[name]).str.strip()
    is_filled = ~column.str.casefold().isin(BLANK)
    values = column[is_filled]
    patients = reports["patient_id"][is_filled] if "patient_id" in reports else None

    if headers.names_place(name) and not values.str.casefold().isin(YES | NO).all():
        return "holds places smaller than a state"
    if headers.names_numbering(name) and values.nunique() > min(MANY_VALUES, len(values) / 2):
        return _TELLS_APART

    as_number = _without_notation(values, name)
    is_numeric = as_number.str.fullmatch(_NUMBER)
    is_code = _is_clinical_code(values, name)
    numbers = as_number[is_numeric & ~is_code]
    words = values[~is_numeric & ~is_code & ~is_age(values, name)]
    has_great_age = words.str.contains(_GREAT_AGE) & headers.names_age(name)
    if has_great_age.any():
        return _with_rows("holds an age over 89 in a form that cannot be pooled", has_great_age)
    if patients is not None:
        patients = patients[is_numeric & ~is_code]
    return (
        _problem_with_codes(values[is_code])
        or _problem_with_numbers(numbers, name, patients)
        or _problem_with_words(words, len(values), privacy)
    )


def _without_notation(values: pd.Series, name: str) -> pd.Series:
    """Quantities lose their currency, unit and thousands marks."""
    if not headers.names_quantity(name):
        return values
    bare = values.str.replace(_SIGN_OR_UNIT, "", regex=True)
    return bare.mask(bare.str.fullmatch(_GROUPED_NUMBER), bare.str.replace(",", ""))


def _is_clinical_code(values: pd.Series, name: str) -> pd.Series:
    if not headers.names_codes(name):
        return values.str.fullmatch(_ICD_CODE)
    if _LONG_CODE_SYSTEMS.isdisjoint(headers.header_words(name)):
        return values.str.fullmatch(rf"(?:{_CLINICAL_CODE})(?:\.0)?")
    return values.str.fullmatch(r"[\d.-]+")


def _problem_with_codes(codes: pd.Series) -> str | None:
    digits = codes.str.replace(r"\D", "", regex=True)
    return _TELLS_APART if _is_unbroken_run(pd.to_numeric(digits, errors="coerce").dropna()) else None


def _problem_with_numbers(written: pd.Series, name: str, patients: pd.Series | None) -> str | None:
    numbers = written.str.replace(",", ".").astype(float).abs()
    is_quantity = headers.names_quantity(name)
    is_whole = numbers % 1 == 0

    too_large = numbers >= (LARGEST_QUANTITY if headers.names_large_quantity(name) else SMALLEST_RECORD_NUMBER)
    is_padded = written.str.fullmatch(r"0\d{2,}") & (not headers.names_age(name))
    is_dated = written.str.fullmatch(_COMPACT_DATE)
    suspect = too_large | is_padded | (is_dated & (is_dated.mean() >= NEARLY_ALL))
    if headers.names_numbering(name):
        suspect |= numbers >= SMALLEST_SERIAL_NUMBER
    if suspect.any():
        return _with_rows(_RECORD_NUMBER, suspect)

    if _could_be_coordinates(written, numbers, name):
        return "holds what may be the coordinates of a place"
    if is_quantity:
        is_numbering = is_whole.all() and numbers.min() >= SMALLEST_SERIAL_NUMBER and _is_unbroken_run(numbers)
    else:
        is_numbering = is_whole.all() and _could_be_numbering(numbers, patients)
    return _TELLS_APART if is_numbering else None


def _could_be_coordinates(written: pd.Series, numbers: pd.Series, name: str) -> bool:
    """Numbers up to 1 are taken for probabilities. A phone number such as 555.1234 is caught here too."""
    is_precise = written.str.fullmatch(_PRECISE)
    if headers.names_coordinate(name):
        has_decimals = (numbers % 1 != 0).any()
        return bool(is_precise.any() or (has_decimals and not headers.names_quantity(name)))
    return not headers.names_quantity(name) and bool((is_precise & (numbers > 1)).any())


def _could_be_numbering(numbers: pd.Series, patients: pd.Series | None) -> bool:
    """Of whole numbers in a column whose name does not explain them."""
    distinct = numbers.nunique()
    are_years = numbers.between(*YEARS).all()
    are_serial = not are_years and numbers.min() >= SMALLEST_SERIAL_NUMBER
    if distinct <= FEW_VALUES:
        return bool(are_serial and distinct > len(numbers) / 2)
    n_owners = len(numbers) if patients is None else len(set(zip(numbers, patients, strict=True)))
    has_one_owner_each = distinct >= NEARLY_ALL * n_owners
    return bool(are_serial or has_one_owner_each or (not are_years and _is_unbroken_run(numbers)))


def _is_unbroken_run(numbers: pd.Series) -> bool:
    """Whether they count up with hardly a gap, though there are too few rows for that to be chance."""
    distinct = numbers.nunique()
    if distinct <= FEW_VALUES or len(numbers) > MOST_ROWS_A_NUMBER * distinct:
        return False
    return bool(distinct >= NEARLY_ALL * (numbers.max() - numbers.min() + 1))


def _problem_with_words(words: pd.Series, n_rows: int, privacy: Privacy) -> str | None:
    is_long = (words.str.len() > LONGEST_VALUE) | (words.str.count(r"\s+") >= MOST_WORDS)
    if is_long.any():
        return _with_rows("holds free text", is_long)
    if words.nunique() > max(MANY_VALUES, n_rows / 4) or _are_numbered_alike(words.drop_duplicates()):
        return _TELLS_APART
    is_personal = words.isin(personal_values(words.unique().tolist(), privacy, places=True))
    if is_personal.any():
        return _with_rows("holds what may be a name, a date or another identifier", is_personal)
    has_long_number = words.str.replace(_YEAR_OR_ROUND_NUMBER, "", regex=True).str.contains(r"\d{4}")
    is_phone = words.str.fullmatch(r"[2-9]\d[1-9][-. ]\d{4}|555[-. ]\d{4}")  # 500-1000 is a range
    suspect = has_long_number | is_phone
    return _with_rows(_RECORD_NUMBER, suspect) if suspect.any() else None


def _are_numbered_alike(distinct: pd.Series) -> bool:
    """Whether many differ only in one number, as H10, H11 and H12 do. Stages such as T2N1 have several."""
    numbered = distinct[distinct.str.fullmatch(r"\D*\d{2,}\D*")]
    shapes = numbered.str.replace(r"\d+", "0", regex=True)
    return bool((shapes.value_counts() > FEW_VALUES).any())


def _with_rows(problem: str, is_at_fault: pd.Series) -> str:
    return f"{problem}, as in {rows_of(is_at_fault, is_at_fault.to_numpy())}"
