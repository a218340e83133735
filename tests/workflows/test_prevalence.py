import numpy as np
import pytest

import nlp_toolkit as nt
from nlp_toolkit.labelling.server import open_session


@pytest.fixture(scope="module")
def registry():
    return nt.synthetic_reports(1200, seed=4)[0]


def study(registry, labelled, folder, **options):
    nt.train(registry.assign(cyst=registry["cyst"].where(labelled)), ["cyst"], **options).save(folder)
    return folder


def test_whole_patients_give_every_figure(registry, tmp_path):
    labelled = registry["patient_id"].factorize()[0] < 200
    folder = study(registry.assign(cyst_source="random"), labelled, tmp_path / "study")
    result = nt.prevalence(folder, registry.sample(frac=1, random_state=0), by=["sex"])
    result.save(tmp_path / "out")
    table = result.prevalence.set_index(["unit", "group"])
    truths = {
        ("report", "all"): registry["cyst"].mean(),
        ("patient", "all"): registry.groupby("patient_id")["cyst"].max().mean(),
        ("report", "sex=F"): registry.query("sex == 'F'")["cyst"].mean(),
    }
    for key, truth in truths.items():
        row = table.loc[key]
        assert row["low"] < truth < row["high"]
        assert row["high"] - row["low"] < row["labels_alone_high"] - row["labels_alone_low"]
    assert table["labelled"]["report", "all"] == labelled.sum()


def test_what_is_not_a_random_sample_is_refused(registry, tmp_path):
    folder = study(registry, np.arange(len(registry)) % 5 == 0, tmp_path / "study", holdout=True)
    with pytest.raises(nt.InputError, match="`random_sample"):
        nt.prevalence(folder, registry)
    table = nt.prevalence(folder, registry, random_sample=True).prevalence.set_index("unit")
    assert np.isnan(table["estimate"]["patient"]) and "whole patients" in table["note"]["patient"]
    assert table["labelled"]["report"] == (nt.read_table(folder / "split.csv")["split"] == "test").sum()
    with pytest.raises(nt.InputError, match="whole file"):
        nt.prevalence(folder, nt.synthetic_reports(50, seed=5)[0], random_sample=True)


def test_templated_reports_do_not_pass_for_the_sample(registry, tmp_path):
    def templated(table):
        return table.assign(text=table["text"].mask((table["cyst"] == 0) & (table.index % 2 == 0), "Normal study."))

    folder = study(templated(registry), registry.index < 300, tmp_path / "study")
    with pytest.raises(nt.InputError, match="whole file"):
        nt.prevalence(folder, templated(nt.synthetic_reports(300, seed=5)[0]), random_sample=True)


def test_a_wider_file_than_the_sample_was_drawn_from_is_refused(registry, tmp_path):
    narrow = registry[:1200].assign(cyst_source="random")
    folder = study(narrow, narrow.index < 300, tmp_path / "study", folds=2)
    for declared in (False, True):
        with pytest.raises(nt.InputError, match="not in the file that the study was trained on"):
            nt.prevalence(folder, registry, random_sample=declared)
    assert nt.prevalence(folder, narrow).prevalence["estimate"].notna().all()


def test_a_sample_that_is_declared_random_and_is_not_is_refused(registry, tmp_path):
    few_cysts = registry[(registry["cyst"] == 0) | (registry.index % 5 == 0)]
    for name, sample in (("fair", registry[::3]), ("unfair", few_cysts[::3])):
        study(sample, np.ones(len(sample), bool), tmp_path / name, folds=2)
    estimate = nt.prevalence(tmp_path / "fair", registry, random_sample=True).prevalence.iloc[0]
    assert estimate["low"] < registry["cyst"].mean() < estimate["high"]
    with pytest.raises(nt.InputError, match="not a random sample of this file"):
        nt.prevalence(tmp_path / "unfair", registry, random_sample=True)


def test_a_sample_from_one_site_cannot_speak_for_a_site_with_other_words(registry, tmp_path):
    elsewhere = registry.index >= len(registry) // 2
    sample = registry[~elsewhere][::3]
    study(sample, np.ones(len(sample), bool), tmp_path / "study", folds=2)
    both_sites = registry.assign(text=registry["text"].mask(elsewhere, registry["text"] + " Countersigned."))
    assert nt.prevalence(tmp_path / "study", registry, random_sample=True).prevalence["estimate"].notna().any()
    with pytest.raises(nt.InputError, match="wording that is common in the file"):
        nt.prevalence(tmp_path / "study", both_sites, random_sample=True)


def test_labels_that_review_drew_from_another_file_are_refused(registry, tmp_path):
    table = registry[["report_id", "patient_id", "text"]]
    session = open_session(table[:400], {"cyst": ["0", "1"]}, tmp_path / "project", 0, 0)
    truth = registry.set_index("report_id")["cyst"].astype(str)
    for _ in range(100):
        report = session.show("a", "random")["report"]
        session.answer("a", report, "cyst", truth[report])
    session.export()
    for size in (400, 800):
        table[:size].to_csv(tmp_path / "in.csv", index=False)
        joined = nt.read_reports(tmp_path / "in.csv", labels=tmp_path / "project" / "labels.csv")
        nt.train(joined, ["cyst"], folds=2).save(tmp_path / str(size))
    assert len(nt.prevalence(tmp_path / "400", table[:400]).prevalence)
    with pytest.raises(nt.InputError, match="from another file"):
        nt.prevalence(tmp_path / "800", table[:800])
