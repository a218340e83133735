import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from statsmodels.stats import inter_rater

import nlp_toolkit as nt

FINDINGS = ["edema", "necrosis", "midline_shift", "mass_effect", "multifocal", "ependymal_spread"]


def wide(rows):
    return pd.DataFrame(rows).replace("-", "").rename(columns="r{}".format).rename_axis("report_id").reset_index()


def overall(result):
    return result.agreement.query("label == 'rating'").set_index("statistic")


def test_kappas_equal_statsmodels():
    random = np.random.default_rng(0)
    rows = np.where(random.random((80, 4)) < 0.5, random.integers(1, 5, (80, 1)), random.integers(1, 5, (80, 4)))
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
    ratings = ratings.drop(ratings.index[2::6]).assign(rare=lambda table: (table.index < 3).astype(int))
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
