import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.data.dates import parse_dates

FORMS = [
    "{}/{}/2024", "{}/{}/2024, 14:30", "Thu {}/{}/2024", "{}. {}. 2024", "{}-{}-24 2:30 PM", "14:30 {}/{}/2024",
    "{} {} 2024", "Do., {}.{}.2024 um 14.30 Uhr", "{}/{}/2024T14:30:00Z", " {} / {} / 2024 ",
    "{}/{}/2024:14:30:00", "{}/{}/24:14:30:00", "{}.{}.2024-14:30",
]  # fmt: skip


def days(*written, **options):
    dates = parse_dates(pd.Series(written, name="date", dtype="str"), **options)
    return dates.dt.strftime("%Y-%m-%d").fillna("").tolist()


@pytest.mark.parametrize("form", FORMS)
def test_a_column_has_one_order_however_it_is_spelt(form):
    unclear = form.format("01", "02")
    assert days(unclear, day_first=True) == ["2024-02-01"]
    assert days(unclear, day_first=False) == ["2024-01-02"]
    assert days(unclear, form.format(25, "02"), "") == ["2024-02-01", "2024-02-25", ""]
    assert days(unclear, form.format("02", 25)) == ["2024-01-02", "2024-02-25"]
    with pytest.raises(nt.InputError, match="`day_first"):
        days(unclear)
    with pytest.raises(nt.InputError, match="not a date in row 1"):
        days(unclear, form.format("02", 25), day_first=True)


@pytest.mark.parametrize(
    "written",
    ["2024-02-01", "2024-02-01T23:30:00-05:00", "2024. 2. 1. 14:30", "20240201", "202402011430", "Thu 2024/02/01",
     "1 Feb 2024", "Thursday, February 1, 2024 2:30 PM", "01-FEB-24", "45323", "1 Feb 2024 14:30 EST",
     "Feb  1 2024  2:30:00:000PM"],
)  # fmt: skip
@pytest.mark.parametrize("day_first", [None, True, False])
def test_other_forms_need_no_order(written, day_first):
    assert days(written, day_first=day_first) == ["2024-02-01"]


@pytest.mark.parametrize("written", ["01022024", "01/02", "31/02/2024", "14:30", "soon"])
def test_what_cannot_be_read_is_refused(written):
    with pytest.raises(nt.InputError, match="not a date"):
        days(written, day_first=True)
