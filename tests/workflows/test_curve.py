import pytest

import nlp_toolkit as nt
from nlp_toolkit.workflows.curve import run as curve


def test_curves_rise_and_do_not_depend_on_jobs(reports, tmp_path):
    first, second = (
        nt.learning_curve(reports, ["edema"], ["phrase", "lasso"], sizes=[20, 60, 200], thresholds=[0.9], jobs=jobs)
        for jobs in (1, 2)
    )
    assert first.curve.equals(second.curve)
    assert list(first.curve) == ["label", "model", "size", "repeat", "auc", "average_precision"]
    means = first.curve_summary.set_index(["model", "size"])["auc"]
    assert means["lasso"].is_monotonic_increasing and means["phrase", 20] > means["lasso", 60]
    assert first.forecast.eval("low <= auc <= high").all() and "forecast for 400" in first.html()
    reached = first.thresholds.query("model == 'phrase'")["size"].iloc[0]
    assert reached == means["phrase"][means["phrase"] >= 0.9].index.min()


def test_models_get_the_same_distinct_reports_and_failures_count(reports, monkeypatch):
    seen, score = {}, curve._score

    def spy(model, task, *test):
        seen.setdefault(model, []).append(tuple(task.rows))
        assert (task.label.codes >= 0).sum() == len(set(task.rows)) == 8
        assert not set(task.patients[[*task.rows, *task.unlabelled]]) & set(task.patients[test[0]])
        return score(model, task, *test)

    monkeypatch.setattr(curve, "_score", spy)
    result = nt.learning_curve(reports, ["hydrocephalus"], ["phrase", "lasso"], sizes=[8], jobs=1)
    assert seen["phrase"] == seen["lasso"]
    assert 0 < result.curve["auc"].isna().sum() == result.curve_summary["failed"].sum()


def test_an_interrupted_run_resumes(reports, tmp_path, monkeypatch):
    options, calls, score = {"sizes": [30], "repeats": 6, "jobs": 1}, [], curve._score
    whole = nt.learning_curve(reports, ["diagnosis"], **options).curve

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return score(*arguments)

    monkeypatch.setattr(curve, "_score", interrupted)
    with pytest.raises(KeyboardInterrupt):
        nt.learning_curve(reports, ["diagnosis"], checkpoint=tmp_path, **options)
    with next(tmp_path.iterdir()).open("a") as file:
        file.write("[0.9")
    assert nt.learning_curve(reports, ["diagnosis"], checkpoint=tmp_path, **options).curve.equals(whole)
    assert len(calls) == 7 and not list(tmp_path.iterdir())
