"""The names of the columns that go with a variable."""

from nlp_toolkit.data.variable_columns import Role


def test_the_suffixes_are_those_in_files_already_written():
    released = ["probability", "review", "reason", "source", "model", "evidence", "first_date", "excerpt", "error"]
    assert {role.column("edema") for role in Role} >= {f"edema_{ending}" for ending in released}


def test_a_column_has_one_role_and_leads_back_to_its_variable():
    for role in Role:
        column = role.column("peer_review")
        assert [other for other in Role if other.variable_of(column)] == [role]
        assert role.variable_of(column) == "peer_review"


def test_variables_are_found_among_headers_of_any_kind():
    assert Role.REVIEW.variables_in(["edema", "edema_review", "preview", "_review", 2024, "x=a_review"]) == [
        "edema",
        "x=a",
    ]
