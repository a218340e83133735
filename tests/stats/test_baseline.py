import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nlp_toolkit.stats.baseline import baseline_table


def described(columns, parts):
    return baseline_table(pd.DataFrame(columns), pd.Series(pd.Categorical(parts))).set_index("characteristic")


def test_tests_and_summaries_equal_scipys():
    random = np.random.default_rng(3)
    parts = np.array(list("abc") * 40)
    age = random.normal(size=120)
    stay = random.exponential(size=120)
    sex = random.choice(["F", "M"], 120)
    table = described({"age": age, "stay": stay, "sex": sex}, parts)
    ages = [age[parts == part] for part in "abc"]
    stays = [stay[parts == part] for part in "abc"]
    expected = [stats.f_oneway(*ages), stats.kruskal(*stays), stats.chi2_contingency(pd.crosstab(sex, parts))]
    assert table["p"].dropna().tolist() == pytest.approx([test.pvalue for test in expected])
    assert table["method"].dropna().tolist() == ["ANOVA", "Kruskal-Wallis", "chi-square"]
    assert table["a"]["n"] == "40"
    assert table["a"]["age, mean (SD)"] == f"{ages[0].mean():.4g} ({ages[0].std(ddof=1):.3g})"
    lower, median, upper = np.percentile(stays[1], [25, 50, 75])
    assert table["b"]["stay, median (quartiles)"] == f"{median:.4g} ({lower:.4g} to {upper:.4g})"


def test_the_standardised_difference_is_the_largest_between_two_parts():
    table = described({"age": [1.0, 2, 3, 2, 3, 4, 4, 7, 10]}, list("aaabbbccc"))
    assert table["standardised_difference"]["age, median (quartiles)"] == pytest.approx((7 - 2) / np.sqrt((1 + 9) / 2))


def test_two_levels_have_the_usual_difference_and_no_continuity_correction():
    table = described({"sex": np.repeat(list("FMFM"), [10, 30, 12, 8])}, np.repeat(["a", "b"], [40, 20]))
    heading = table.loc["sex, n (%)"]
    assert heading["standardised_difference"] == pytest.approx(0.35 / np.sqrt((0.25 * 0.75 + 0.6 * 0.4) / 2))
    assert heading["p"] == pytest.approx(stats.chi2_contingency([[10, 30], [12, 8]], correction=False).pvalue)
    assert table.loc["sex: F", ["a", "b"]].tolist() == ["10 (25.0%)", "12 (60.0%)"]


def test_three_levels_have_a_mahalanobis_distance():
    table = described({"site": np.repeat(list("xyzxyz"), [5, 3, 2, 2, 2, 6])}, np.repeat(["a", "b"], 10))
    gap = np.array([0.3 - 0.2, 0.2 - 0.6])
    covariance = (np.array([[0.21, -0.06], [-0.06, 0.16]]) + np.array([[0.16, -0.12], [-0.12, 0.24]])) / 2
    expected = np.sqrt(gap @ np.linalg.solve(covariance, gap))
    assert table["standardised_difference"]["site, n (%)"] == pytest.approx(expected)


def test_gaps_are_counted_and_what_cannot_differ_is_not_tested():
    columns = {"dose": [1, 2, np.nan, np.nan], "site": list("xxxx"), "ward": list("ppqq")}
    table = described(columns, list("aabb"))
    assert table.loc["dose: missing", ["a", "b"]].tolist() == ["0", "2"]
    assert table["p"].dropna().index.tolist() == ["ward, n (%)"]
    assert table["standardised_difference"]["ward, n (%)"] == np.inf


def test_four_in_each_part_are_enough_to_judge_normality():
    assert "age, mean (SD)" in described({"age": [1.0, 2, 3, 4, 2, 3, 4, 6]}, list("aaaabbbb")).index
