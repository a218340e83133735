import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import nlp_toolkit as nt
from nlp_toolkit.data.labels import match_label, parse_label


@pytest.mark.parametrize(
    ("label", "negative", "positive"),
    [
        ("edema", "No edema", "Edema"),
        ("finding", "Edema absent", "Edema present"),
        ("x", "not seen", "seen"),
        ("x", "Non-smoker", "Smoker"),
        ("her2", "HER2-", "HER2+"),
        ("x", "ER negative", "ER positive"),
        ("x", "kein Ödem", "Ödem"),
        ("x", "None", "Mild"),
        ("x", "Equivocal", "Positive"),
        ("result", "normal", "abnormal"),
        ("normal_study", "abnormal", "normal"),
        ("no_edema", "Edema", "No edema"),
        ("dead", "Alive", "Dead"),
        ("smoking_history", "Never smoked", "Smoked"),
        ("death", "Did not die", "Died"),
        ("readmission", "Not readmitted", "Readmitted"),
        ("relapse", "Disease-free", "Recurred"),
    ],
)
@pytest.mark.parametrize("positives", [1, 9])
def test_the_wording_decides_which_class_is_positive_and_rarity_never(label, negative, positive, positives):
    found = parse_label(pd.Series([positive] * positives + [negative] * (10 - positives) + [""]), label)
    assert found.classes == (negative, positive) and found.has_positive
    assert found.codes.tolist() == [1] * positives + [0] * (10 - positives) + [-1]


@pytest.mark.parametrize("pair", [("Alive", "Dead"), ("1", "2"), ("F", "M"), ("Left", "Right"), ("-1", "1")])
def test_other_pairs_have_no_positive_until_it_is_given(pair):
    column = pd.Series([pair[0], pair[1], pair[1]])
    assert parse_label(column, "x").reported == {0: f"x={pair[0]}", 1: f"x={pair[1]}"}
    assert parse_label(column, "x", positive=pair[0].lower()).codes.tolist() == [1, 0, 0]
    assert parse_label(column, "x", positive=pair[1]).reported == {1: "x"}
    with pytest.raises(nt.InputError, match="no such class"):
        parse_label(column, "x", positive="other")


@pytest.mark.parametrize(
    ("label", "pair"),
    [
        ("mortality", ("Survivor", "Non-survivor")),
        ("death", ("Alive", "Not alive")),
        ("outcome", ("Favourable", "Unfavourable")),
        ("complication", ("Union", "Nonunion")),
        ("failure", ("Patent", "Not patent")),
        ("subtype", ("Luminal", "Triple negative")),
        ("abdomen", ("Dry", "Free fluid")),
    ],
)
def test_a_denied_state_may_itself_be_the_event(label, pair):
    assert not parse_label(pd.Series(pair), label).has_positive


@pytest.mark.parametrize(
    "scale", [("–2", "–1", "0", "1"), ("-2 (much worse)", "-1 (worse)", "0 (same)", "+1 (better)")]
)
def test_a_scale_is_ordered_by_the_numbers_that_it_starts_with(scale):
    assert parse_label(pd.Series(scale), "change").codes.tolist() == [0, 1, 2, 3]


def test_numbers_sort_and_match_as_numbers():
    label = parse_label(pd.Series(["1.0", "-1.0", "−1", "0", "-0.0", "10", "-2", "1,5", "1.50", "+1", "1.5"]), "score")
    assert list(map(float, (name.replace(",", ".") for name in label.classes))) == [-2, -1, 0, 1, 1.5, 10]
    assert label.codes.tolist() == [3, 1, 1, 2, 2, 5, 0, 4, 4, 3, 4]
    assert match_label(pd.Series([-1.0, 1.0, np.nan]), "score", ("-1", "0", "1")).codes.tolist() == [0, 2, -1]


def test_weighted_kappa_on_a_scale_with_negative_numbers():
    random = np.random.default_rng(0)
    first = random.integers(-2, 3, 60)
    second = (first + random.integers(-1, 2, 60)).clip(-2, 2)
    pairs = nt.agreement(pd.DataFrame({"report_id": range(60), "a": first, "b": second.astype(float)})).pairs
    ours = pairs.set_index("weights")["kappa"]["quadratic"]
    assert ours == pytest.approx(cohen_kappa_score(first, second, weights="quadratic"))


def test_risk_asks_which_value_is_the_event(cli, tmp_path):
    random = np.random.default_rng(0)
    age = random.integers(50, 95, 200)
    dead = random.random(200) < (age - 40) / 55
    pd.DataFrame({"age": age, "death": np.where(dead, "Dead", "Alive")}).to_csv(tmp_path / "in.csv", index=False)
    given = ["risk", tmp_path / "in.csv", "--outcome", "death", "--no-patient", "--model", "logistic"]
    status, printed = cli(*given, "--out", tmp_path / "study")
    assert dead.mean() > 0.5 and status == 2 and '--positive "Dead"' in printed
    assert cli(*given, "--positive", "death=dead", "--bootstrap", 20, "--out", tmp_path / "study")[0] == 0
    old = nt.predict(tmp_path / "study", pd.DataFrame({"age": [90]}))
    assert old["death"].item() == "Dead" and old["death_probability"].item() > 0.8


def test_train_reports_both_classes_unless_one_is_positive(reports):
    coded = reports.assign(edema=reports["edema"].map({"1": "1", "0": "2"}))
    both = nt.train(coded, ["edema"], folds=2)
    assert {"edema=1", "edema=2"} < set(both.metrics["label"]) and "both are reported" in both.html()
    assert nt.predict(both, reports)["edema_probability"].min() >= 0.5, "It is the probability of the answer."
    one = nt.train(coded, ["edema"], folds=2, positive={"edema": 1})
    assert set(one.metrics["label"]) == {"edema"}
    assert nt.predict(one, reports)["edema_probability"][reports["edema"] == "1"].mean() > 0.8


def test_a_negated_wording_learns_as_yes_and_no_do(reports):
    worded = reports.assign(edema=reports["edema"].map({"1": "Edema", "0": "No edema"}))
    plain, same = (nt.train(table, ["edema"], folds=2).predictions for table in (reports, worded))
    assert np.allclose(plain["probability"], same["probability"], atol=1e-3) and plain["truth"].equals(same["truth"])
