"""A model's answer never passes for a person's label."""

import numpy as np
import pandas as pd
import pytest

import nlp_toolkit as nt


@pytest.fixture(scope="module")
def unseen(reports):
    return reports[~reports["patient_id"].isin(reports["patient_id"].unique()[:150])]


@pytest.mark.parametrize("dropped", [[], ["edema_source", "edema_reason", "diagnosis_source", "diagnosis_reason"]])
def test_predicts_output_is_never_a_test(cli, trained, unseen, tmp_path, dropped):
    unseen[["report_id", "patient_id", "text"]].to_csv(tmp_path / "in.csv", index=False)
    answers = nt.predict(trained, unseen)
    assert set(answers["edema_source"]) == {"model"}
    answers.drop(columns=dropped).to_csv(tmp_path / "answers.csv", index=False)
    given = [tmp_path / "in.csv", "--labels", tmp_path / "answers.csv", "--out", tmp_path / "out"]
    status, printed = cli("evaluate", trained, *given)
    assert status == 2 and "a model's own answer" in printed
    status, printed = cli("train", *given, "--label", "edema")
    assert status == 2 and "cannot test" in printed


def test_peoples_labels_outlast_predicts_output(trained, unseen, tmp_path):
    unseen.to_csv(tmp_path / "in.csv", index=False)
    nt.predict(trained, unseen).to_csv(tmp_path / "answers.csv", index=False)
    joined = nt.read_reports(tmp_path / "in.csv", labels=tmp_path / "answers.csv")
    assert nt.evaluate(trained, joined).metrics.equals(nt.evaluate(trained, unseen).metrics)


@pytest.mark.parametrize("makes", [["Xience", "Onyx", ""], ["1", "2", "3"]])
def test_a_users_own_model_column_is_just_a_column(reports, cases, makes):
    table = reports.assign(stent=reports["edema"].mask(reports.index % 3 == 0, ""))
    with_column = table.assign(stent_model=np.resize(makes, len(table)))
    assert nt.train(with_column, ["stent"], folds=2).predictions.equals(nt.train(table, ["stent"], folds=2).predictions)
    table = cases.assign(complication_model=np.resize(makes, len(cases)))
    result = nt.risk(table, "complication", ["logistic"], predictors=["age", "complication_model"], bootstrap=5)
    assert "out_of_bootstrap" in set(result.metrics["split"])


def test_a_models_answers_may_predict_and_may_not_be_the_outcome(trained, reports):
    answers = nt.predict(trained, reports)
    cases = reports[["report_id", "patient_id", "age", "cyst"]]
    result = nt.risk([cases, answers], "cyst", ["logistic"], bootstrap=5)
    assert result.resolved["predictors"] == ["age", "edema", "diagnosis"]
    assert nt.predict(result, [cases, answers])["cyst_probability"].nunique() > 50
    with pytest.raises(nt.InputError, match="a model's answer"):
        nt.risk([cases, answers], "edema", ["logistic"], bootstrap=5)


def test_redact_keeps_a_labels_source_with_it(trained, unseen):
    table = pd.concat([unseen["text"], nt.predict(trained, unseen)], axis="columns")
    assert set(nt.redact_reports(table, keep=["edema"])["edema_source"]) == {"model"}


def test_a_consensus_that_a_model_voted_in_is_the_models():
    ratings = pd.DataFrame(
        {"report_id": [1, 1, 2, 2], "rater": list("abab"), "edema": 1, "edema_source": ["random", "model", "", ""]}
    )
    consensus = nt.agreement(ratings, rater="rater", labels=["edema"]).consensus
    assert consensus["edema_source"].tolist() == ["model", ""]


@pytest.mark.parametrize("label", ["edema", "diagnosis"])
def test_answers_beside_their_probabilities_alone_are_the_models(trained, unseen, label):
    answers = nt.predict(trained, unseen)[[label, f"{label}_probability"]]
    with pytest.raises(nt.InputError, match="a model's own answer"):
        nt.evaluate(trained, unseen[["report_id", "patient_id", "text"]].join(answers), labels=[label])


def test_a_clinicians_own_probability_does_not_make_a_label_the_models(trained, unseen):
    pretest = np.random.default_rng(0).random(len(unseen)).round(1)
    assert len(nt.evaluate(trained, unseen.assign(edema_probability=pretest), labels=["edema"]).metrics)
