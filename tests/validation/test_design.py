"""Which reports train, tune and test, on cohorts that are small enough to check by eye."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nlp_toolkit.data.labels import YES_NO, Label
from nlp_toolkit.errors import InputError
from nlp_toolkit.settings.shared import CohortSettings
from nlp_toolkit.stats.metrics import mean_ranking_scores
from nlp_toolkit.validation.cohort import prepare
from nlp_toolkit.validation.design import Design, choose_design, cross_validation, fewest_patients
from nlp_toolkit.validation.trials import run_trials


def cohort_of(columns, no_patient=False, **options):
    reports = pd.DataFrame(columns).astype(str)
    if "text" not in reports:
        reports["text"] = ["There is edema." if value == "1" else "No edema." for value in reports["edema"]]
    return prepare(reports, ["edema"], CohortSettings(no_patient=no_patient, language="en"), **options)


def with_labels(patients, codes):
    """As much of a cohort as the choice of a design looks at."""
    small = cohort_of({"patient_id": [1, 2], "edema": [0, 1]})
    label = Label("edema", YES_NO, np.array(codes))
    return replace(small, groups=np.array(patients), labels=[label], rated=np.zeros(len(codes), bool))


@pytest.fixture(scope="module")
def mixed():
    """40 patients, each with a random label, a guided label and an unlabelled report, in that order."""
    patient = np.repeat(np.arange(40), 3)
    source = np.tile(["random", "guided", ""], 40)
    edema = np.where(source == "", "", (patient % 2).astype(str))
    site = np.where((patient < 10) & (source == "random"), "North", "South")
    return cohort_of({"patient_id": patient, "edema": edema, "edema_source": source, "site": site})


@pytest.mark.parametrize(
    ("positive_reports", "positive_patients", "patients", "design"),
    [(140, 80, 400, "holdout"), (139, 80, 400, "cv"), (140, 79, 400, "cv"), (140, 80, 399, "cv")],
)
def test_a_holdout_needs_enough_reports_and_patients_in_each_class(
    positive_reports, positive_patients, patients, design
):
    positives = np.arange(positive_reports) % positive_patients
    negatives = np.arange(positive_patients, patients)
    cohort = with_labels([*positives, *negatives], [1] * len(positives) + [0] * len(negatives))
    assert choose_design(cohort, False, None, None, seed=0).name == design


@pytest.mark.parametrize(
    ("holdout", "folds", "test_where"), [(True, None, None), (False, 4, None), (False, None, "site=north")]
)
def test_no_fit_reads_any_report_of_a_patient_that_it_is_tested_on(mixed, holdout, folds, test_where):
    design = choose_design(mixed, holdout, folds, test_where, seed=0)
    tested = []
    for task, test_rows in design.tasks(mixed, mixed.labels[0], seed=0):
        test_patients = set(mixed.groups[test_rows])
        tuning_patients = set(mixed.groups[task.validation])
        read_patients = set(mixed.groups[[*task.rows, *task.unlabelled]])
        assert read_patients == set(mixed.groups) - test_patients - tuning_patients
        assert not test_patients & tuning_patients
        assert set(mixed.reports["edema_source"].iloc[[*test_rows, *task.validation]]) <= {"random"}
        assert set(mixed.reports["edema_source"].iloc[task.train_only]) == {"guided"}
        tested += test_rows.tolist()
    assert len(set(tested)) == len(tested) == (40 if folds else 10)


@pytest.mark.parametrize(("holdout", "test_where"), [(True, None), (False, "site=north")])
def test_the_recorded_split_calls_train_just_what_was_trained_on(mixed, holdout, test_where):
    design = choose_design(mixed, holdout, None, test_where, seed=0)
    task, test_rows = design.tasks(mixed, mixed.labels[0], seed=0)[-1]
    expected = np.full(len(mixed.groups), "", object)
    expected[task.rows] = "train"
    expected[task.validation] = "validation"
    expected[test_rows] = "test"
    assert design.roles(mixed).tolist() == expected.tolist()


def test_folds_are_in_the_order_of_their_numbers():
    design = Design("cv", np.array(["10", "", "2", "1"], object), np.zeros(4, bool), "")
    assert design.parts == ["1", "2", "10"]


def test_a_site_with_one_class_is_no_test_set():
    cohort = cohort_of({"patient_id": range(12), "edema": [0, 1] * 6, "site": ["North"] + ["South"] * 11})
    with pytest.raises(InputError, match=r"too few patients for the test set.* 0 in class 1"):
        choose_design(cohort, False, None, "site=North", seed=0)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (["mild"] * 5 + ["4471902"], "1 in the class in row 5, 5 in class mild"),
        (["mild"] * 5 + ["severe"] * 2, "2 in class severe, 5 in class mild"),
        (["0"] * 5 + ["1"], "1 in class 1, 5 in class 0"),
    ],
)
def test_a_scarce_class_is_quoted_unless_it_could_be_one_patients_identifier(values, said):
    cohort = cohort_of({"patient_id": range(len(values)), "edema": values})
    with pytest.raises(InputError, match=said):
        cross_validation(cohort, 5, seed=0)


def test_without_patient_ids_a_repeated_report_is_one_patients():
    texts = ["There is edema.", "No edema.", "THERE is  edema.", "Clear lungs."]
    cohort = cohort_of({"text": texts, "edema": [1, 0, 1, 0]}, no_patient=True)
    for numbers in (cohort.groups, cohort.patients):
        assert pd.factorize(numbers)[0].tolist() == [0, 1, 0, 2]


def test_cross_validation_scores_each_report_once_with_or_without_a_refit(mixed):
    design = cross_validation(mixed, 2, seed=0)
    kept = run_trials(mixed, design, ["lasso"], seed=0, jobs=1, grid=False)[0]
    unkept = run_trials(mixed, design, ["lasso"], seed=0, jobs=1, grid=False, keep=False)[0]
    assert kept.tested.answers.rows.tolist() == list(range(0, 120, 3))
    assert np.array_equal(kept.tested.answers.probability, unkept.tested.answers.probability)
    assert len(kept.folds) == 2
    assert len(kept.validated.answers.rows) == 40
    assert len(unkept.validated.answers.rows) == 20


def test_merit_comes_from_the_validation_set_and_not_the_test_set(mixed):
    design = choose_design(mixed, True, None, None, seed=0)
    label = mixed.labels[0]
    wrong_in_test = replace(label, codes=np.where(design.part == "test", 1 - label.codes, label.codes))
    trial = run_trials(replace(mixed, labels=[wrong_in_test]), design, ["lasso"], seed=0, jobs=1, grid=False)[0]
    assert trial.merit[0] == 1
    assert mean_ranking_scores(trial.tested.codes, trial.tested.answers.probability)[0] == 0


def test_guided_and_model_made_labels_are_counted_apart():
    sources = ["random"] * 4 + ["guided"] + ["model"] * 2 + [""]
    cohort = cohort_of({"patient_id": range(8), "edema": [0, 1, 0, 1, 1, 0, 1, ""], "edema_source": sources})
    assert cohort.counts["Reports with no label"] == 1
    assert cohort.counts["Guided labels of edema, which only train"] == 1
    assert cohort.counts["Model-made labels of edema, which only train"] == 2
    assert not cohort_of({"patient_id": range(2), "edema": [0, 1]}).extra


def test_a_class_is_kept_for_its_training_patients_and_not_its_test_patients():
    training = ["mild", "moderate"] * 2 + ["severe"]
    tested = ["mild"] + ["severe"] * 3
    only_tested = np.arange(9) >= len(training)
    cohort = cohort_of({"patient_id": range(9), "edema": training + tested}, fewest_patients=2, only_tested=only_tested)
    assert cohort.left_out == {"edema": 4}
    assert set(cohort.labels[0].classes) == {"mild", "moderate"}


def test_a_class_needs_a_patient_for_each_part():
    assert fewest_patients(holdout=True, folds=None) == 4
    assert [fewest_patients(holdout=False, folds=folds) for folds in (None, 2, 10)] == [5, 2, 5]
