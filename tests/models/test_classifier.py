import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import spacy
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import nlp_toolkit as nt
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.text.corpus import build_corpus

PROBES = ["Mass is seen.", "Clear lungs.", "The heart is normal. " * 700 + "Mass is seen."]


@pytest.fixture(scope="module")
def easy():
    random = np.random.default_rng(0)
    y = pd.Series(random.random(200) < 0.4, name="mass")
    filler = random.choice(["The heart is normal.", "Bones are intact.", "Lines in place."], (200, 2))
    return [f"{' '.join(own)} {PROBES[not positive]}" for own, positive in zip(filler, y, strict=True)], y


@pytest.fixture(scope="module")
def fitted(easy):
    return {name: nt.ReportClassifier(name).fit(*easy, groups=range(200)) for name in MODELS}


@pytest.mark.parametrize("name", MODELS)
def test_the_contract(name, easy, fitted):
    model = fitted[name]
    probability = model.predict_proba(PROBES)
    assert roc_auc_score(easy[1], model.predict_proba(easy[0])[:, 1]) > 0.99
    assert np.allclose(probability.sum(axis=1), 1)
    assert np.array_equal(clone(model).fit(*easy, groups=range(200)).predict_proba(PROBES), probability)
    assert np.allclose(model.predict_proba(PROBES[:1]), probability[:1], atol=1e-5), "Padding must change nothing."
    assert model.predict(["", PROBES[0]])[0] is None
    assert probability[2, 1] > model.predict_proba(["The heart is normal. " * 700 + "Clear lungs."])[0, 1]
    with pytest.raises(nt.InputError, match="two classes"):
        clone(model).fit(easy[0], [1] * 200)


def test_a_new_process_gives_the_same_probabilities(fitted, tmp_path):
    for name, model in fitted.items():
        model.save(tmp_path / name)
    script = f"""import sys, nlp_toolkit as nt
def scores(names): return [nt.load({str(tmp_path)!r} + "/" + name).predict_proba({PROBES}).tolist() for name in names]
scores(["phrase", "lasso"])
assert not {{"tensorflow", "spacy"}} & set(sys.modules)
print(scores({list(fitted)}))"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert np.allclose(json.loads(printed), [model.predict_proba(PROBES) for model in fitted.values()], atol=1e-6)


def test_in_a_pipeline_and_a_search(reports):
    search = GridSearchCV(make_pipeline(nt.ReportClassifier()), {"reportclassifier__model": ["phrase", "lasso"]}, cv=2)
    search.fit(reports["text"], reports["diagnosis"])
    assert search.best_score_ > 0.7
    assert list(search.classes_) == ["glioma", "meningioma", "metastasis"]


def test_phrase_learns_from_two_examples_and_reads_negation():
    texts = ["Large effusion.", "Small left effusion.", "No effusion.", "Clear lungs.", "Heart normal, no effusion."]
    model = nt.ReportClassifier().fit(texts, pd.Series([1, 1, 0, 0, 0], name="effusion"))
    present, absent = model.predict_proba(["There are effusions.", "Negative for effusion."])[:, 1]
    assert present > 0.5 > absent


def test_phrase_uses_the_name_keywords_and_unlabelled_reports(reports):
    def auc(name, **options):
        y = reports["midline_shift"][:25].rename(name)
        model = nt.ReportClassifier(**options).fit(reports["text"][:25], y, unlabelled=reports["text"][25:200])
        return roc_auc_score(reports["midline_shift"][200:], model.predict_proba(reports["text"][200:])[:, 1])

    assert auc("y") < auc("midline_shift") < auc("midline_shift", keywords=["herniation", "septum pellucidum"])


def test_phrase_reads_parts_of_codes_and_fractions():
    texts = [f"Stage pT{n % 4 + 1}{'abc'[n % 3]}N{n}, nodes {n % 2 * (n + 1)}/{n + 5}." for n in range(40)]
    probes = ["Stage ypT3dN77, nodes 0/99.", "Stage ypT1dN77, nodes 7/99."]
    assert list(nt.ReportClassifier().fit(texts, [int(n % 4 == 2) for n in range(40)]).predict(probes)) == [1, 0]
    assert list(nt.ReportClassifier().fit(texts, [n % 2 for n in range(40)]).predict(probes)) == [0, 1]


@pytest.mark.parametrize("name", ["phrase", "lasso"])
def test_evidence_adds_up_to_the_score(name, reports):
    model = nt.ReportClassifier(name).fit(reports["text"], reports["necrosis"])
    corpus = build_corpus(reports["text"][:20].tolist(), model.rules_)
    scorer = model.fitted_.scorer
    first, _, weights, tokens = scorer.evidence(corpus)
    total = np.bincount(tokens.report_of(first), weights[:, 0]) + scorer.intercepts
    assert np.allclose(total, scorer.scores(corpus, np.arange(20))[:, 0], atol=1e-4)
    text = "The orbits are unremarkable. Marked necrosis is seen. No acute infarct."
    best = model.explain(text).sentences[0]
    assert text[best.start : best.end] == best.text == "Marked necrosis is seen."


def test_spacy_component(trained, reports, tmp_path):
    nlp = spacy.blank("en")
    text = reports["text"][0]
    nlp.add_pipe("report_classifier", config={"path": str(trained)})
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(text).cats["edema"] == pytest.approx(
        nt.load(trained, "edema").predict_proba([text])[0, 1]
    )


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model.json", lambda data: data[:-9], "damaged"),
        ("model.json", lambda data: data.replace(b'"slope": ', b'"slope": 1'), "damaged"),
        ("arrays.npz", lambda data: data[:900] + b"x" + data[901:], "damaged"),
        ("model.json", lambda data: data.replace(b'"format_version": 2', b'"format_version": 99'), "newer"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(trained, tmp_path, file, change, message):
    folder = shutil.copytree(trained / "model", tmp_path / "model")
    (folder / file).write_bytes(change((folder / file).read_bytes()))
    with pytest.raises(nt.InputError, match=message):
        nt.load(folder, "edema")
