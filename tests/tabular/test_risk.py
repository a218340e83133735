import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

import nlp_toolkit as nt
from nlp_toolkit.report.risk_charts import net_benefit
from nlp_toolkit.stats.newton import fit_logistic
from nlp_toolkit.tabular.models.forest import Forest, schedule
from nlp_toolkit.tabular.registry import KINDS
from nlp_toolkit.tabular.table import Recipe
from nlp_toolkit.tabular.task import Cases

PLAIN = ["age", "approach", "smoker"]


def logistic(table, **options):
    return nt.risk(table, "complication", ["logistic"], **{"bootstrap": 20, "jobs": 1} | options)


def estimate(result, split, metric="auc"):
    return result.metrics.query("split == @split and metric == @metric").set_index("model")["estimate"]


@pytest.mark.parametrize("no_patient", [True, False])
def test_odds_ratios_equal_statsmodels(cases, no_patient):
    result = logistic(cases, predictors=PLAIN, no_patient=no_patient)
    x = sm.add_constant(pd.get_dummies(cases[PLAIN], drop_first=True).astype(float))
    robust = {} if no_patient else {"cov_type": "cluster", "cov_kwds": {"groups": cases["patient_id"].factorize()[0]}}
    theirs = sm.Logit(cases["complication"], x).fit(disp=0, **robust)
    expected = np.exp(np.c_[theirs.params, theirs.conf_int()][1:])
    assert np.allclose(
        result.coefficients[["odds_ratio", "low", "high"]][1:], expected, rtol=1e-5 if no_patient else 1e-2
    )
    alone = sm.Logit(cases["complication"], x[["const", "age"]]).fit(disp=0)
    assert result.univariable["odds_ratio"][0] == pytest.approx(np.exp(alone.params["age"]))
    shrunk = result.coefficients["shrunk_coefficient"]
    risk = nt.predict(result, cases)["complication_probability"]
    assert np.allclose(risk, expit(x @ shrunk.to_numpy())) and risk.mean() == pytest.approx(
        cases["complication"].mean()
    )


def test_optimism_equals_rms(cases):
    """From rms 6.5: validate(lrm(complication ~ age + approach + smoker), B = 5000), on these synthetic cases."""
    result = logistic(cases, predictors=PLAIN, no_patient=True, bootstrap=5000)
    assert estimate(result, "optimism_corrected").item() == pytest.approx(0.6722, abs=0.003)
    assert estimate(result, "optimism_corrected", "shrinkage").item() == pytest.approx(0.8972, abs=0.015)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    x = np.array([[1.0, 1, 1], [0, 0, 1]])
    y = np.array([0.0, 1, 0])
    counts = np.array([30.0, 10, 6])
    assert fit_logistic(x, y, counts, np.zeros(2)).separated[1]
    assert fit_logistic(x, y, counts, np.zeros(2), True).coefficients[1] == pytest.approx(
        np.log(0.5 / 6.5 * 30.5 / 10.5), abs=1e-3
    )


def test_separation_and_repeats_get_no_odds_ratio(cases):
    rare = (cases["complication"] == 1) & (cases.index < 40)
    result = logistic(
        cases.assign(rare=rare.astype(int), months=12 * cases["age"]), predictors=["age", "months", "rare"]
    )
    table = result.coefficients.set_index("term")
    assert table["odds_ratio"].notna().to_dict() == {"(Intercept)": False, "age": True, "months": False, "rare": False}
    assert "separates" in table["note"]["rare"] and 0 < table["coefficient"]["rare"] < 8
    assert "Firth" in result.html()


def test_backward_selection_moves_levels_together():
    result = logistic(nt.synthetic_cases(900, seed=1)[0], predictors=[*PLAIN, "minutes"], select="backward")
    assert {"approach=open", "approach=robotic", "age"} <= set(result.coefficients["term"])
    chosen = result.importance.set_index("variable")["share_chosen"]
    assert chosen["minutes"] < 0.5 < chosen["age"]


def test_the_forest_is_scikit_learns_and_shap_adds_up():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 6))
    y = (x[:, 0] + x[:, 1] ** 2 + random.normal(size=400) > 1).astype(float)
    ours = Forest.fit(Cases(x, y, np.ones(400, np.uint8), np.arange(400), np.arange(6), False, "none", 200, 0))
    theirs = RandomForestClassifier(200, min_samples_split=10, random_state=0).fit(x, y)
    new = random.normal(size=(100, 6))
    risk = expit(ours.log_odds(new))
    assert abs(risk - theirs.predict_proba(new)[:, 1]).mean() < 0.03
    assert np.allclose(ours.importance / ours.importance.sum(), theirs.feature_importances_, atol=0.02)
    assert np.ptp(risk - ours.shap(new).sum(axis=1)) < 2e-3
    assert schedule(4547) == [4547, 2273, 1136, 568, *range(500, 0, -50)][:-1] + [66, 44]


def test_pure_noise_validates_near_a_half():
    scores = []
    for seed in range(3):
        random = np.random.default_rng(seed)
        table = pd.DataFrame(random.normal(size=(200, 20))).add_prefix("x").assign(y=random.random(200) < 0.3)
        table = pd.concat([table, table]).rename_axis("patient_id").reset_index()  # copies must not leak
        result = nt.risk(table, "y", list(KINDS), select="backward", imbalance="smote", bootstrap=3, trees=40, jobs=1)
        scores.append(estimate(result, "out_of_bootstrap"))
    assert np.mean(scores, axis=0) == pytest.approx([0.5] * 5, abs=0.08)


def test_saved_models_predict_and_evaluate(cli, cases, tmp_path):
    result = nt.risk(cases, "complication", list(KINDS), splits=2, bootstrap=5, trees=30, imbalance="weights", jobs=1)
    result.save(tmp_path / "study")
    new = nt.synthetic_cases(400, seed=2)[0].assign(patient_id=lambda table: "N" + table["patient_id"])
    new.loc[0, "approach"] = "unheard of"
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    for name in KINDS:
        assert (
            cli("predict", tmp_path / "study", tmp_path / "new.csv", "--model", name, "--out", tmp_path / "p.csv")[0]
            == 0
        )
        written = pd.read_csv(tmp_path / "p.csv")
        assert np.allclose(
            written["complication_probability"], nt.predict(result, new, model=name)["complication_probability"]
        )
        assert written["complication_review"].tolist() == [1] + [0] * 399
    assert (
        cli(
            "evaluate",
            tmp_path / "study",
            tmp_path / "new.csv",
            "--model",
            "logistic",
            "--by",
            "smoker",
            "--out",
            tmp_path / "e",
        )[0]
        == 0
    )
    assert pd.read_csv(tmp_path / "e" / "metrics.csv")["estimate"][0] > 0.6
    with pytest.raises(nt.InputError, match="not external"):
        nt.evaluate(tmp_path / "study", cases)


def test_weak_labels_train_and_peoples_test(cases):
    people = cases["patient_id"].factorize()[0] % 3 == 0
    weak = cases.assign(complication=cases["complication"].where(people), complication_model=cases["complication"])
    result = nt.risk(weak, "complication", bootstrap=20, trees=30, imbalance="balanced", jobs=1)
    assert set(result.metrics["split"]) == {"test"} and "Audit of model-made" in result.html()
    assert set(result.predictions["report_id"]) == set(cases["case_id"][people])
    flipped = nt.risk(
        weak.assign(complication=1 - weak["complication"]),
        "complication",
        bootstrap=20,
        trees=30,
        imbalance="balanced",
        jobs=1,
    )
    assert flipped.predictions["probability"].equals(result.predictions["probability"])


def test_what_must_not_predict_is_set_aside(cases, reports):
    registry = cases[["case_id"]].assign(
        complication_probability=cases["complication"], complication_review=0, edema=cases.index % 2
    )
    table = cases.assign(
        note=reports["text"][:300], consultant=np.where(cases.index % 2, "Zorbulax", "Quendra"), day="2031-04-01"
    )
    result = logistic([table, registry[::-1]])
    assert result.resolved["predictors"] == ["age", "minutes", "approach", "smoker", "codes", "edema"]
    assert "note (free text)" in str(result) and "Zorbulax" not in result.html()
    with pytest.raises(nt.InputError, match="'age' holds numbers, but not in row 7"):
        logistic(cases.astype({"age": str}).assign(age=lambda own: own["age"].mask(own.index == 7, "old")))


def test_merging_a_stay_and_counting_items():
    stays = pd.DataFrame(
        {
            "id": ["a", "b", "a"],
            "day": ["2031-05-02", "2031-01-01", "2031-05-01"],
            "codes": ["X", "Y", "Z;X"],
            "minutes": ["10", "", "7,5"],
        }
    )
    rules = {"day": "earliest", "codes": "pool", "minutes": "max"}
    table, _ = Recipe("id", [], None, rules, None).apply([stays])
    assert table.to_numpy().tolist() == [["a", "2031-05-01", "Z;X;X", "10", "2"], ["b", "2031-01-01", "Y", "", "1"]]
    with pytest.raises(nt.InputError, match="'minutes' differs"):
        Recipe("id", [], None, {"day": "earliest", "codes": "pool"}, None).apply([stays])
    cases, items = nt.synthetic_cases(300)
    counted = cases.assign(clips=cases["case_id"].map(items.query("item == 'clip'")["case_id"].value_counts()))
    ratios = logistic([counted, items], items=["item"], fill={"clips": 0}).univariable.set_index("term")["odds_ratio"]
    assert ratios["item=clip"] == pytest.approx(ratios["clips"])


def test_net_benefit():
    truth = np.array([1, 1, 0, 0], bool)
    risk = np.array([0.9, 0.1, 0.3, 0.1])
    assert net_benefit(truth, risk, np.array([0.2])).item() == pytest.approx((1 - 0.25) / 4)


def test_guided_cases_and_the_outcomes_other_classes_stay_out(cases):
    table = cases.assign(**{"grade=G2": cases["complication"], "grade=G1": 1 - cases["complication"]})
    table["grade=G2_source"] = np.where(cases.index < 30, "guided", "random")
    result = nt.risk(table, "grade=G2", ["logistic"], exclude=["complication"], bootstrap=5)
    assert set(result.metrics["n"]) == {270} and "grade=G1" not in result.resolved["predictors"]


def test_without_shap_a_forest_still_has_importance(cases, monkeypatch):
    monkeypatch.setattr("nlp_toolkit.tabular.models.forest.find_spec", lambda name: None)
    importance = nt.risk(cases, "complication", ["forest"], predictors=PLAIN, bootstrap=3, trees=20, jobs=1).importance
    assert importance["mean_abs_shap"].isna().all() and importance["auc_lost"].notna().all()
