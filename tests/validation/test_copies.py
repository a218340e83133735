"""Copies of a report stay on one side of every split."""

import numpy as np
import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.features.copies import MOST_COPIES, with_copies_together
from nlp_toolkit.text.corpus import build_corpus
from nlp_toolkit.text.language import load_rules

CHANGES = {
    "the same": lambda text: text,
    "another case": str.upper,
    "an addendum": lambda text: f"AMENDED\n{text}\nADDENDUM: The findings were discussed with the treating team.",
    "a word changed": lambda text: text.replace("lesion", "abnormality", 1),
    "cut short": lambda text: text[: len(text) * 4 // 5],
}


@pytest.fixture(scope="module")
def originals(reports):
    table = reports.drop_duplicates("patient_id")[["report_id", "patient_id", "text"]]
    return table.assign(noise=np.random.default_rng(0).integers(2, size=len(table)))


def groups_of(texts, groups=None):
    groups = np.arange(len(texts)) if groups is None else groups
    return with_copies_together(build_corpus(list(texts), load_rules()), groups)


def auc(result):
    return result.metrics.query("metric == 'auc'")["estimate"].iloc[0]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_each_copy_joins_its_original_and_nothing_else(originals, change):
    groups = groups_of([*originals["text"], *originals["text"][:50].map(change)])
    assert np.array_equal(groups[:50], groups[len(originals) :])
    assert len(set(groups)) == len(originals)


def test_a_random_label_scores_a_half_whatever_the_copies_ids(originals):
    copies = originals.assign(
        report_id="C" + originals["report_id"],
        patient_id=originals["patient_id"].str.lstrip("0"),
        text=originals["text"].map(CHANGES["an addendum"]),
    )
    result = nt.train(pd.concat([originals, copies]), ["noise"], folds=3)
    assert auc(result) < 0.6
    assert "a copy or nearly so</td><td>200<" in result.html()


def test_repeated_patient_ids_count_even_with_no_patient(originals):
    addenda = originals.assign(report_id="A" + originals["report_id"], text=originals["text"].str[-200:])
    split = nt.train(pd.concat([originals, addenda]), ["noise"], no_patient=True, folds=3).split
    assert split.groupby("patient_id")["split"].nunique().max() == 1
    assert (
        nt.train(originals.assign(patient_id="anon"), ["noise"], no_patient=True, folds=2).split["split"].nunique() == 2
    )


def test_templates_chain_nobody(originals):
    boilerplate = originals["text"].iloc[0]
    short = ["Normal study.", "No acute findings. The lungs are clear.", "The heart is normal in size."]
    texts = [*short * 100, *[boilerplate] * 100, *(boilerplate + " " + originals["text"][1:101])]
    patients = np.arange(len(texts)) % 100
    assert np.array_equal(groups_of(texts, patients), patients)


def test_no_group_outgrows_the_limit(originals):
    """Each patient has a copy of the next one's report."""
    patients = np.r_[np.arange(100), np.arange(1, 101)]
    groups = groups_of([*originals["text"][:100]] * 2, patients)
    assert pd.Series(patients).groupby(groups).nunique().max() == MOST_COPIES


def test_evaluate_leaves_out_near_copies_of_training_reports(trained, reports):
    seen = reports["patient_id"].isin(reports["patient_id"].unique()[:150])
    table = reports.assign(patient_id="N" + reports["patient_id"], text=reports["text"].map(CHANGES["an addendum"]))
    result = nt.evaluate(trained, table, labels=["edema"])
    assert set(result.predictions["report_id"]) == set(reports["report_id"][~seen])
    assert f"near copies of training reports: {seen.sum()}" in str(result)


def test_copied_rows_do_not_flatter_a_forest():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(150, 5))).add_prefix("x").assign(y=random.integers(2, size=150))
    result = nt.risk(pd.concat([table, table]), "y", ["forest"], no_patient=True, bootstrap=6, trees=30, jobs=1)
    assert auc(result) < 0.7


def long_texts(count):
    random = np.random.default_rng(0)
    words = [first + second for first in ("lob", "nod", "marg", "duct") for second in ("al", "ar", "ic", "ous", "oid")]
    return [" ".join(random.choice(words, 200)) for _ in range(count)]


def test_a_second_scan_with_misread_words_is_a_copy():
    random = np.random.default_rng(1)
    texts = long_texts(30)
    rescanned = [" ".join(word + "q" * (random.random() < 0.12) for word in text.split()) for text in texts]
    groups = groups_of(texts + rescanned)
    assert np.array_equal(groups[:30], groups[30:]) and len(set(groups)) == 30


def test_a_long_report_under_very_many_ids_is_still_one_report():
    assert len(set(groups_of(long_texts(15) * (MOST_COPIES + 1)))) == 15
