import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array
from statsmodels.stats import inter_rater

from nlp_toolkit.stats.agreement import against_rest, band, coefficients, kappa_test
from nlp_toolkit.stats.cohen import WEIGHTS, cohen_kappa, pair_tables, tables_against_rest

SCALE = np.array([0.0, 1, 2, 5])


def rated(reports, raters):
    """Each rater's class, of four."""
    random = np.random.default_rng(0)
    true_class = random.choice(4, (reports, 1), p=[0.4, 0.3, 0.2, 0.1])
    return np.where(random.random((reports, raters)) < 0.7, true_class, random.integers(4, size=(reports, raters)))


def counted(said):
    return np.eye(4, dtype=int)[said].sum(axis=1)


def one_table(table, values, weights="unweighted"):
    return cohen_kappa(csr_array(np.reshape(table, (1, -1)).astype(float)), np.array(values), weights).iloc[0]


def test_fleiss_kappa_equals_statsmodels():
    counts = counted(rated(80, 4))
    for own in (counts, against_rest(counts, 2)):
        assert coefficients(own, 0)["fleiss_kappa"].estimate == pytest.approx(inter_rater.fleiss_kappa(own))
    assert against_rest(np.array([[1, 2, 4]]), 1).tolist() == [[2, 5]]


def test_unequal_numbers_of_raters_weigh_each_report_alike():
    found = coefficients(np.array([[3, 0, 0], [1, 1, 0], [0, 1, 3], [0, 0, 1]]), 0)
    observed = (1 + 0 + 1 / 2) / 3
    shares = np.array([1 + 1 / 2, 1 / 2 + 1 / 4, 3 / 4]) / 3
    for name, chance in {"fleiss_kappa": shares @ shares, "gwet_ac1": shares @ (1 - shares) / 2}.items():
        assert found[name].estimate == pytest.approx((observed - chance) / (1 - chance))
    assert found["raw_agreement"].estimate == pytest.approx(observed)


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_follows_from_every_pair_of_ratings(level):
    units = [row[: 2 + number % 3] for number, row in enumerate(rated(30, 4))]
    every = np.concatenate(units)

    def distance(first, second):
        low, high = sorted((first, second))
        if low == high:
            return 0
        between = ((every >= low) & (every <= high)).sum() - ((every == low).sum() + (every == high).sum()) / 2
        gap = SCALE[high] - SCALE[low]
        return {"nominal": 1, "ordinal": between, "interval": gap, "ratio": gap / (SCALE[high] + SCALE[low])}[
            level
        ] ** 2

    distances = np.array([[distance(first, second) for first in range(4)] for second in range(4)])

    def disagreement(ratings):
        return distances[np.ix_(ratings, ratings)].sum() / (len(ratings) - 1)

    counts = np.array([np.bincount(unit, minlength=4) for unit in units])
    expected = 1 - sum(map(disagreement, units)) / disagreement(every)
    assert coefficients(counts, 0, level, SCALE)["krippendorff_alpha"].estimate == pytest.approx(expected)


def test_the_test_of_kappa_follows_fleiss_nee_and_landis():
    counts = counted(rated(40, 3))
    p = counts.mean(axis=0) / 3
    q = 1 - p
    error = np.sqrt(2 * ((p @ q) ** 2 - (p * q) @ (q - p)) / (40 * 3 * 2)) / (p @ q)
    assert kappa_test(counts, -0.1) == pytest.approx((-0.1 / error, 2 * stats.norm.sf(0.1 / error)))


@pytest.mark.parametrize("agreeing", [0, 14, 20])
def test_two_raters_raw_agreement_has_the_exact_interval(agreeing):
    counts = np.repeat([[2, 0], [1, 1]], [agreeing, 20 - agreeing], axis=0)
    exact = stats.binomtest(agreeing, 20).proportion_ci()
    assert coefficients(counts, 0)["raw_agreement"] == pytest.approx((agreeing / 20, *exact), abs=0.02)


def test_fleiss_interval_on_many_reports_is_near_the_large_sample_one():
    said = rated(1000, 2)
    theirs = inter_rater.cohens_kappa(inter_rater.to_table(said)[0])
    found = coefficients(counted(said), 0)["fleiss_kappa"]
    assert found == pytest.approx((theirs.kappa, theirs.kappa_low, theirs.kappa_upp), abs=0.005)


def test_perfect_agreement_on_a_rare_class_proves_less():
    rare, common = (coefficients(np.repeat([[2, 0], [0, 2]], [40 - yes, yes], axis=0), 0) for yes in (2, 20))
    assert rare["fleiss_kappa"].low < 0.4 < 0.8 < common["fleiss_kappa"].low < common["fleiss_kappa"].high == 1


@pytest.mark.parametrize(
    ("kappa", "name"),
    [
        (-0.01, "less than chance"),
        (-1e-16, "slight"),
        (0.2, "slight"),
        (0.21, "fair"),
        (0.41, "moderate"),
        (0.2 * 3, "moderate"),
        (0.8, "substantial"),
        (0.81, "almost perfect"),
        (np.nan, ""),
    ],
)
def test_landis_and_kochs_bands(kappa, name):
    assert band(kappa) == name


@pytest.mark.parametrize("weights", WEIGHTS)
def test_cohens_kappa_equals_statsmodels(weights):
    table = inter_rater.to_table(rated(200, 2))[0]
    options = {} if weights == "unweighted" else {"weights": SCALE, "wt": weights}
    theirs = inter_rater.cohens_kappa(table, **options)
    ours = one_table(table, SCALE, weights)
    assert ours[["kappa", "low", "high"]].tolist() == pytest.approx([theirs.kappa, theirs.kappa_low, theirs.kappa_upp])
    gaps = abs(SCALE[:, None] - SCALE) / 5
    credit = {"unweighted": gaps == 0, "linear": 1 - gaps, "quadratic": 1 - gaps**2}[weights]
    assert (ours["raw_agreement"], ours["n"]) == pytest.approx(((table * credit).sum() / 200, 200))


@pytest.mark.parametrize(("weights", "furthest"), [(None, 2), ("quadratic", 0)])
@pytest.mark.parametrize("table", [[[4, 2, 0], [3, 60, 9], [1, 8, 40]], [[4, 12, 0], [13, 60, 19], [1, 18, 10]]])
def test_few_reports_add_an_unseen_one_to_each_of_cohens_limits(table, weights, furthest):
    worse = np.array(table, float)
    worse[[1, furthest], [furthest, 1]] += 0.5
    better = np.array(table) + np.diag([1, 0, 0])
    options = {"weights": np.array([0, 3, 4]), "wt": weights} if weights else {}
    ours = one_table(table, [0, 3, 4], weights or "unweighted")
    assert ours["low"] == pytest.approx(inter_rater.cohens_kappa(worse, **options).kappa_low)
    assert ours["high"] == pytest.approx(inter_rater.cohens_kappa(better, **options).kappa_upp)


def test_cohens_limits_stay_in_range():
    assert one_table([[0, 2], [2, 0]], [0, 1])[["kappa", "low"]].tolist() == [-1, -1]
    assert one_table([[2, 0], [0, 2]], [0, 1])[["kappa", "high"]].tolist() == [1, 1]
    assert one_table([[4, 0], [0, 0]], [0, 1])[["kappa", "low", "high"]].isna().all()


def test_tables_of_pairs_and_against_the_rest():
    report, rater, code = np.array([[0, 0, 0, 1, 1, 2], [0, 1, 2, 2, 0, 3], [0, 1, 1, 0, 0, 1]])
    pairs, tables = pair_tables(report, rater, code, 2)
    assert pairs.tolist() == [[0, 1], [0, 2], [1, 2]]
    assert tables.toarray().tolist() == [[0, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 1]]
    rest = tables_against_rest(np.array([[1, 2], [2, 0], [0, 1]]), report, rater, code)
    assert rest.toarray().tolist() == [[1, 1, 0, 0], [0, 0, 0.5, 0.5], [1, 0, 0.5, 0.5], [0, 0, 0, 0]]


def test_fleiss_limits_follow_from_dirichlet_weights_and_an_unseen_report(monkeypatch):
    monkeypatch.setattr("nlp_toolkit.stats.agreement.RESAMPLES", 20_000)
    seen = np.repeat([[0, 0, 3], [0, 3, 0], [1, 0, 2], [0, 1, 2]], [9, 2, 2, 3], axis=0)
    weights = stats.dirichlet(np.ones(17)).rvs(20_000, random_state=0)

    def kappas(unseen):
        counts = np.vstack([seen, unseen])
        observed = weights @ (counts * (counts - 1)).sum(axis=1) / 6
        chance = ((weights @ counts / 3) ** 2).sum(axis=1)
        return (observed - chance) / (1 - chance)

    expected = (np.quantile(kappas([0, 1, 2]), 0.025), np.quantile(kappas([3, 0, 0]), 0.975))
    assert coefficients(seen, 0)["fleiss_kappa"][1:] == pytest.approx(expected, abs=0.006)
