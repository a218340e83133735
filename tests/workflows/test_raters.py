import shutil
import subprocess
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from statsmodels.stats import inter_rater

import nlp_toolkit as nt

FINDINGS = ["edema", "necrosis", "midline_shift", "mass_effect", "multifocal", "ependymal_spread"]


def wide(rows):
    return pd.DataFrame(rows).replace("-", "").rename(columns="r{}".format).rename_axis("report_id").reset_index()


def overall(result):
    return result.agreement.query("label == 'rating'").set_index("statistic")


def test_kappas_equal_statsmodels():
    random = np.random.default_rng(0)
    rows = np.where(random.random((200, 4)) < 0.5, random.integers(1, 5, (200, 1)), random.integers(1, 5, (200, 4)))
    result, counts = nt.agreement(wide(rows)), inter_rater.aggregate_raters(rows)[0]
    assert overall(result)["estimate"]["fleiss_kappa"] == pytest.approx(inter_rater.fleiss_kappa(counts))
    second = result.agreement.query("label == 'rating=2'")["estimate"].item()
    assert second == pytest.approx(inter_rater.fleiss_kappa(np.c_[counts[:, 1], 4 - counts[:, 1]]))
    for row in result.pairs.query("first == 'r0' and second == 'r1'").itertuples():
        theirs = inter_rater.cohens_kappa(
            pd.crosstab(rows[:, 0], rows[:, 1]), wt=None if row.weights == "unweighted" else row.weights
        )
        assert (row.kappa, row.low, row.high) == pytest.approx((theirs.kappa, theirs.kappa_low, theirs.kappa_upp))


def test_gwets_published_example():
    """Gwet 2008, table 1: high agreement, kappa -0.023 for Cohen and -0.029 for Fleiss, AC1 0.941."""
    result = nt.agreement(wide([[1, 1]] * 118 + [[1, 0]] * 5 + [[0, 1]] * 2))
    assert overall(result)["estimate"][["fleiss_kappa", "gwet_ac1"]].tolist() == pytest.approx(
        [-0.0288, 0.9408], abs=1e-4
    )
    assert result.pairs["kappa"].item() == pytest.approx(-0.0234, abs=1e-4)


def test_reports_read_once_change_no_figure():
    """As in `review`, where a few reports are shared, and the rest have another mix of classes."""
    twice = ["ab"] * 4 + ["ba"] * 3 + ["aa"] * 6 + ["bb", "cc", "ca"]
    once = ["a-"] * 150 + ["-a"] * 100 + ["d-"] * 5
    alone = nt.agreement(wide(map(list, twice))).agreement
    together = nt.agreement(wide(map(list, twice + once))).agreement
    figures = ["label", "statistic", "estimate", "low", "high", "z", "p", "band", "n_rated_twice", "note"]
    pd.testing.assert_frame_equal(together[figures][:-1], alone[figures])
    assert together[["low", "high"]].stack().dropna().between(-1, 1).all()
    assert "is this class in the reports rated twice" in together["note"].iloc[-1]


def test_no_report_read_twice_has_its_reason():
    result = nt.agreement(wide(map(list, ["a-", "-b", "b-"])))
    assert set(result.agreement["note"]) == {"undefined: no report has two ratings"} and result.pairs.empty


@pytest.mark.parametrize(
    ("scale", "order", "places"),
    [
        ([1, 2, 5], (), [1, 2, 5]),
        ([1, 2, 4, 5], (), [1, 2, 4, 5]),
        ([-2, -1, 0, 1, 2], (), [0, 1, 2, 3, 4]),
        ([0.5, 1.5, 2], (), [1, 3, 4]),
        ([1, 2, 5], ("5", "2", "1"), [1, 2, 5]),
        ([9, 1, 2], ("9", "1", "2"), [0, 1, 2]),
        (["mild", "bad", "worst"], ("mild", "bad", "worse", "worst"), [0, 1, 3]),
    ],
)
def test_weighted_kappa_weighs_numbers_as_numbers(scale, order, places):
    random = np.random.default_rng(0)
    first = random.integers(len(scale), size=60)
    second = (first + random.integers(-1, 2, 60)).clip(0, len(scale) - 1)
    pairs = nt.agreement(wide(np.array(scale)[np.c_[first, second]]), order=order).pairs.set_index("weights")
    for weights in ("linear", "quadratic"):
        theirs = cohen_kappa_score(np.take(places, first), np.take(places, second), labels=range(6), weights=weights)
        assert pairs["kappa"][weights] == pytest.approx(theirs)


@pytest.mark.parametrize(("level", "rows"), [("ordinal", "abc"), ("interval", "abb"), ("ratio", [-2, 2, 5])])
def test_a_level_that_the_classes_lack_is_refused(level, rows):
    with pytest.raises(nt.InputError, match=f"`level='{level}'` needs"):
        nt.agreement(wide([[value, value] for value in rows]), level=level)


def test_many_raters_and_classes_take_little_memory():
    """A full table for each pair would take 120 MB."""
    random = np.random.default_rng(0)
    raters = np.concatenate([random.choice(200, 20, replace=False) for _ in range(100)])
    ratings = pd.DataFrame({"report_id": np.arange(2000) // 20, "who": raters, "site": random.integers(35, size=2000)})
    tracemalloc.start()
    try:
        pairs = nt.agreement(ratings, rater="who", labels=["site"]).pairs
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert pairs.query("weights == 'linear'")["n"].sum() == 100 * 190
    assert peak < 60e6


def test_gaps_drop_no_report_and_ties_are_not_settled():
    result = nt.agreement(wide(map(list, ["111", "11-", "000", "01-", "001"])))
    table = overall(result)
    assert table["estimate"]["krippendorff_alpha"] == pytest.approx(3 / 7)
    assert set(table["n"]) == {5} and "Gwet" in table["note"]["fleiss_kappa"]
    assert result.consensus["rating"].tolist() == ["1", "1", "0", "", "0"]
    assert result.adjudication["report_id"].tolist() == ["3"]


def test_undefined_kappa_has_its_reason(tmp_path):
    result = nt.agreement(wide([["benign"] * 3] * 4))
    result.save(tmp_path)
    table = overall(result)
    assert table["estimate"]["raw_agreement"] == 1 and np.isnan(table["estimate"]["fleiss_kappa"])
    assert "same class" in table["note"]["fleiss_kappa"]


def test_raters_names_stay_off_the_page_and_train_reads_the_consensus(synthetic, tmp_path):
    reports, ratings = synthetic
    nt.agreement(ratings.replace("simulated_1", "Zorbulax"), rater="rater", labels=["edema"]).save(tmp_path / "out")
    assert "Zorbulax" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    reports.drop(columns="edema").to_csv(tmp_path / "in.csv", index=False)
    joined = nt.read_reports(tmp_path / "in.csv", labels=tmp_path / "out" / "consensus.csv")
    assert joined["edema"].astype(int).tolist() == (ratings.groupby("report_id")["edema"].sum() > 1).tolist()


@pytest.fixture(scope="module")
def feasible(synthetic, tmp_path_factory):
    reports, ratings = synthetic
    read_once = ratings.index[:60][np.arange(60) % 3 > 0]
    ratings = ratings.drop(ratings.index[2::6].union(read_once))
    ratings = ratings.assign(rare=lambda table: (table.index < 3).astype(int))
    result = nt.feasibility(reports, ratings, rater="rater", labels=[*FINDINGS, "rare"], folds=3)
    result.save(folder := tmp_path_factory.mktemp("feasible"))
    return result, folder


def test_feasibility_with_and_without_ties(feasible):
    result = feasible[0]
    table, correlations = result.feasibility.set_index("label"), result.correlations.set_index("variable")["rho"]
    assert np.isnan(table["auc"]["rare"]) and "rare: AUC –; not scored: too few positives" in str(result)
    table, own = table.drop("rare"), result.predictions.query("label == 'edema'")
    assert table["auc_without_ties"]["edema"] == pytest.approx(roc_auc_score(own["truth"], own["probability"]))
    assert table["ties"].min() > 0 and (table["auc"] < table["auc_without_ties"]).all()
    assert correlations["kappa"] == pytest.approx(spearmanr(table["kappa"], table["auc"]).statistic)
    assert correlations["kappa"] > 0.7 and len(correlations) == 8


def test_feasibility_counts_a_tie_as_half_of_each_class(feasible):
    result = feasible[0]
    found = result.feasibility.set_index("label").loc["edema"]
    votes = result.votes.query("label == 'edema'").pivot(index="report_id", columns="class", values="votes").fillna(0)
    positive = (np.sign(votes["1"] - votes["0"]) + 1) / 2
    assert found["ties"] == (positive == 0.5).sum()
    assert found["minority_share"] == pytest.approx(min(positive.mean(), 1 - positive.mean()))
    assert found["minority_reports"] == min((positive == 0).sum(), (positive == 1).sum())

    folds = result.predictions.query("label == 'edema'").groupby("split")
    aucs = [roc_auc_score(own["truth"], own["probability"]) for _, own in folds]
    assert (found["fold_auc"], found["fold_auc_sd"]) == pytest.approx((np.mean(aucs), np.std(aucs, ddof=1)))


def test_feasibility_has_the_auc_interval_of_any_test_set(synthetic):
    reports, ratings = synthetic
    result = nt.feasibility(reports, ratings, rater="rater", labels=["edema"], folds=2)
    expected = result.metrics.query("metric == 'auc'")[["estimate", "low", "high"]]
    assert np.allclose(result.feasibility[["auc", "auc_low", "auc_high"]], expected)


def test_a_table_of_four_findings_gets_a_message(feasible):
    result = nt.feasibility(table=feasible[0].feasibility[:4])
    assert result.correlations.empty and "needs 5 findings" in str(result)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_finds_the_same(feasible, root, tmp_path):
    result, folder = feasible
    subprocess.run(["Rscript", root / "r_analysis" / "feasibility.R", folder, tmp_path], check=True)
    for name in ("feasibility", "correlations"):
        theirs = pd.read_csv(tmp_path / f"{name}.csv")
        pd.testing.assert_frame_equal(theirs, result.tables[name][theirs.columns], check_dtype=False, atol=1e-9)
    assert (tmp_path / "scatter.pdf").read_bytes().startswith(b"%PDF")
