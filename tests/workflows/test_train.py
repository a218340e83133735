import re
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import nlp_toolkit as nt


def auc(result, split="test"):
    return result.metrics.query("metric == 'auc' and split == @split").set_index(["label", "model"])["estimate"]


def test_the_folder(trained):
    metrics, predictions, split = (pd.read_csv(trained / f"{name}.csv") for name in ("metrics", "predictions", "split"))
    assert list(metrics) == ["label", "model", "split", "metric", "estimate", "low", "high", "n"]
    assert list(predictions) == ["report_id", "patient_id", "split", "label", "model", "truth", "probability"]
    assert set(metrics["split"]) == {"cv"} and {"diagnosis", "diagnosis=glioma"} < set(metrics["label"])
    assert split.groupby("patient_id")["split"].nunique().max() == 1
    own, reported = predictions.query("label == 'edema'"), metrics.query("label == 'edema' and metric == 'auc'").iloc[0]
    assert reported["low"] < reported["estimate"] == pytest.approx(roc_auc_score(own["truth"], own["probability"]))
    page = (trained / "report.html").read_text(encoding="utf-8")
    assert "nested cross-validation" in page and "Left to the authors" in page and "&lt;small" not in page
    assert all(f'id="{anchor}"' in page for anchor in re.findall('href="#(.*?)"', page))


def test_holdout_splits_whole_patients_and_compares_models(reports):
    result = nt.train(reports, ["edema", "cyst"], ["lasso", "phrase"], holdout=True, baseline=["age", "sex"])
    patients = result.split.groupby("patient_id")["split"]
    assert patients.nunique().max() == 1
    assert patients.first().value_counts()[["train", "validation", "test"]].tolist() == pytest.approx(
        [100, 50, 50], abs=3
    )
    assert set(result.comparisons["test"]) == {"patient bootstrap", "clustered McNemar"}
    best = auc(result, "validation")["cyst"].idxmax()
    assert nt.predict(result, reports)["cyst_probability"].equals(
        nt.predict(result, reports, model=best)["cyst_probability"]
    )


def test_shuffled_labels_score_about_a_half(reports):
    random, patient = np.random.default_rng(0), reports["patient_id"].factorize()[0]
    noise = {f"noise{number}": random.integers(2, size=200)[patient] for number in range(6)}
    scores = auc(nt.train(reports.assign(**noise), list(noise), ["phrase", "lasso"], folds=3), "cv")
    assert scores.groupby("model").mean().tolist() == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("model", ["phrase", "lasso", "mlp"])
def test_nothing_learns_from_the_test_patients(reports, model):
    """Their labelled and unlabelled reports are rewritten, and the model stays the same to the last digit."""
    reports = reports.assign(edema=reports["edema"].mask(reports.index % 4 == 0, ""))
    test = reports["site"] == "East"
    changed = reports.assign(
        text=reports["text"].mask(test, "Zebra quartz edema. " + reports["text"].str.replace("No ", ""))
    )
    changed["edema"] = reports["edema"].mask(test, reports["edema"].map({"0": "1", "1": "0", "": ""}))
    first, second = (
        nt.predict(nt.train(own, ["edema"], [model], test_where="site=east"), reports) for own in (reports, changed)
    )
    assert first.equals(second)


def test_guided_and_model_made_labels_only_train(reports):
    source = np.array(["random", "guided", "model"])[np.arange(len(reports)) % 3]
    marked = reports.assign(edema_source=source)
    result = nt.train(marked, ["edema"], holdout=True)
    assert set(result.predictions["report_id"]) <= set(reports["report_id"][source == "random"])
    held = reports["patient_id"].isin(result.split.query("split != 'train'")["patient_id"]).to_numpy()
    for flipped, unchanged in ((held, True), (~held, False)):
        wrong = marked.assign(edema=marked["edema"].mask(flipped & (source != "random"), "1"))
        assert nt.train(wrong, ["edema"], holdout=True).predictions.equals(result.predictions) == unchanged
    with pytest.raises(nt.InputError, match="cannot test"):
        nt.train(reports.assign(edema_source="guided"), ["edema"])


def test_planted_identifiers_reach_nothing_shareable(reports, tmp_path):
    positive, one = reports["edema"] == "1", reports["patient_id"] == reports["patient_id"].mode()[0]
    text = reports["text"].mask(
        positive, reports["text"] + "\nDiscussed with Dr Zorbulax on 555-010-7788. MRN: 99117733."
    )
    planted = reports.assign(text=text.mask(one, text + " Quixotrab edema."), **{"<script>": reports["edema"]})
    nt.train(planted, ["<script>"], ["phrase", "lasso", "mlp"], holdout=True, baseline=["site"]).save(tmp_path)
    shared = [
        tmp_path / "report.html",
        tmp_path / "metrics.csv",
        *tmp_path.glob("model/*"),
        *tmp_path.glob("figures/*.svg"),
    ]
    content = re.sub(rb"base64,[^\"]*", b"", b"".join(file.read_bytes() for file in shared)).lower()
    names = {name.lower() for both in reports["patient_name"] for name in both.split(", ")}
    assert b"edema" in content and b"<script" not in (tmp_path / "report.html").read_bytes()
    assert not [word for word in ("zorbulax", "555-010", "99117733", "quixotrab", *names) if word.encode() in content]


def test_run_repeats_a_study_whatever_the_jobs(trained, tmp_path):
    nt.run(trained / "study.toml", tmp_path, jobs=1)
    for name in ("metrics.csv", "predictions.csv", "model/model.json", "report.html"):
        assert (tmp_path / name).read_bytes() == (trained / name).read_bytes()
    record = (trained / "study.toml").read_text()
    for old, new, message in (
        (tomllib.loads(record)["inputs"]["reports"]["checksum"], "0", "checksum"),
        ("format_version = 2", "format_version = 3", "newer"),
        ("[settings]", "[settings", "damaged"),
    ):
        (tmp_path / "other.toml").write_text(record.replace(old, new))
        with pytest.raises(nt.InputError, match=message):
            nt.run(tmp_path / "other.toml")


def test_evaluate_refuses_patients_it_trained_on(trained, reports):
    with pytest.raises(nt.InputError, match="not external"):
        nt.evaluate(trained, reports)
    result = nt.evaluate(trained, reports, exclude_seen=True, by=["sex"])
    assert result.predictions["patient_id"].nunique() == 50 and auc(result)["edema", "phrase"] > 0.85
    assert set(result.subgroups["subgroup"]) == {"sex=F", "sex=M"}


def test_disagreements_find_a_slip(reports):
    slip = reports.index[reports["text"].str.contains("There is midline shift")][0]
    result = nt.train(
        reports.assign(midline_shift=reports["midline_shift"].mask(reports.index == slip, "0")), ["midline_shift"]
    )
    assert reports["report_id"][slip] in result.disagreements["report_id"].tolist()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.drop(columns="edema"), [], "columns are: .*necrosis"),
        (lambda table: table.drop(columns="patient_id"), [], "--no-patient"),
        (lambda table: table.assign(report_id="7"), [], "ids repeat"),
        (lambda table: table.assign(edema="1"), [], "only one class"),
        (
            lambda table: table.drop_duplicates("patient_id")[:10].assign(edema=[1, 1] + [0] * 8),
            [],
            "5 folds.*2 in class 1",
        ),
        (lambda table: table, ["--model", "bert"], "one of phrase"),
        (lambda table: table, ["--holdout", "--folds", 3], "only one of"),
        (lambda table: table, ["--test-where", "site=Moon"], "matches no"),
        (lambda table: table, ["--baseline", "patient_name"], "identifiers"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, reports, tmp_path, change, options, message):
    change(reports).to_csv(tmp_path / "in.csv", index=False)
    status, printed = cli("train", tmp_path / "in.csv", "--label", "edema", *options, "--out", tmp_path / "out")
    assert status == 2 and re.search(message, printed)
    assert [file.name for file in tmp_path.iterdir()] == ["in.csv"]


def test_another_studys_folder_is_refused(cli, trained):
    status, printed = cli("train", trained.parent / "reports.csv", "--label", "cyst", "--out", trained)
    assert status == 2 and "another study" in printed


def test_the_model_is_chosen_in_validation_and_not_on_the_test_set(reports):
    """The test site's labels are reversed, so there the better model scores worse."""
    test = reports["site"] == "East"
    for own in (reports["edema"], reports["edema"].mask(test, reports["edema"].map({"0": "1", "1": "0"}))):
        result = nt.train(reports.assign(edema=own), ["edema"], ["logistic", "phrase"], test_where="site=East")
        assert [fitted.model for fitted in result.model.fitted] == ["phrase", "logistic"]
    assert auc(result)["edema"].idxmax() == "logistic"


def test_a_rare_finding_is_cross_validated_however_many_patients_there_are():
    table = nt.synthetic_reports(420, seed=6)[0]
    designs = [nt.train(table, [label]).resolved["design"] for label in ("hydrocephalus", "edema")]
    assert designs == ["cv", "holdout"]


def test_a_scarce_class_or_label_is_left_out_and_the_rest_runs(reports, tmp_path):
    diagnosis = reports["diagnosis"].mask(reports.index.isin([0, 50, 100]), "Low Grade")
    table = reports.assign(diagnosis=diagnosis.mask(reports.index == 150, "Oyelaran"), rare=reports.index == 9)
    result = nt.train(table[:300], ["diagnosis", "rare"])
    assert result.model.fitted[0].classes == ["glioma", "meningioma", "metastasis"]
    assert "Low Grade (3 reports), a value (1 report)" in str(result) and "rare was left out" in str(result)
    assert "Oyelaran" not in result.html()
    result.save(tmp_path)
    new = table[310:].assign(diagnosis=table["diagnosis"].mask(table.index == 320, "Low Grade"))
    assert "1 report left out for a class" in str(nt.evaluate(tmp_path, new))


def test_run_refuses_a_study_whose_model_was_replaced(trained, reports, tmp_path):
    reports[320:].to_csv(tmp_path / "new.csv", index=False)
    model = shutil.copytree(trained / "model", tmp_path / "saved")
    nt.evaluate(model, nt.read_reports(tmp_path / "new.csv"), labels=["edema"]).save(tmp_path / "study")
    nt.run(tmp_path / "study", tmp_path / "study")
    before = (tmp_path / "study" / "metrics.csv").read_text()
    nt.ReportClassifier().fit(reports["text"][:40], reports["edema"][:40]).save(model)
    with pytest.raises(nt.InputError, match="not the one that this study was made with"):
        nt.run(tmp_path / "study", tmp_path / "study")
    with pytest.raises(nt.InputError, match="another study"):
        nt.evaluate(model, nt.read_reports(tmp_path / "new.csv"), labels=["edema"]).save(tmp_path / "study")
    assert (tmp_path / "study" / "metrics.csv").read_text() == before


def test_a_study_file_of_format_1_keeps_its_holdout(trained, tmp_path):
    record = (trained / "study.toml").read_text().replace("format_version = 2", "format_version = 1")
    (tmp_path / "study.toml").write_text(record.replace('design = "cv"', 'design = "holdout"'))
    assert nt.run(tmp_path, tmp_path).resolved["design"] == "holdout"


def test_feasibility_runs_with_a_keyword_for_a_finding_too_rare_to_score(synthetic):
    reports, ratings = synthetic
    ratings = ratings.assign(rare=(ratings.index < 3).astype(int))
    result = nt.feasibility(
        reports, ratings, rater="rater", labels=["edema", "rare"], keywords={"rare": ["zebra"]}, folds=2
    )
    assert result.feasibility["auc"].notna().tolist() == [True, False] and "not scored" in str(result)


def test_models_that_agree_on_every_report_may_still_differ(reports):
    easy = reports[:120].assign(edema=[0, 1] * 60)
    easy["text"] += easy["edema"].map({0: " The biopsy was benign.", 1: " The biopsy was malignant."})
    comparisons = nt.train(easy, ["edema"], ["logistic", "lasso"], folds=2).comparisons
    assert (comparisons["low"] < 0).all() and (comparisons["high"] > 0).all()
