"""Models from a user's own package, found through its entry points."""

import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.models.catalogue import Catalogue
from nlp_toolkit.models.registry import MODELS, Model
from nlp_toolkit.tabular.kinds import KINDS, Kind
from nlp_toolkit.tabular.models.logistic import LogisticRisk

PACKAGE = """
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nlp_toolkit.models.registry import Model
from nlp_toolkit.models.task import HeldOut
from nlp_toolkit.tabular.kinds import Kind


@dataclass(frozen=True)
class Length:
    settings: dict
    slopes: np.ndarray

    @classmethod
    def fit(cls, task):
        rows, held = task.checks()[0]
        lengths = np.diff(task.corpus.bounds)[rows]
        model = cls({}, (lengths - lengths.mean()) @ task.targets(rows) / len(rows) / lengths.var())
        return model, HeldOut(held, model.scores(task.corpus, held))

    def scores(self, corpus, rows):
        return np.diff(corpus.bounds)[rows, None] * self.slopes

    def knows(self, corpus, rows):
        return ~corpus.empty[rows]


@dataclass(frozen=True)
class FirstTerm:
    used: np.ndarray
    centre: float

    @classmethod
    def fit(cls, cases):
        Path(f"fitted-by-{os.getpid()}").touch()
        return cls(np.array([0]), float(cases.x[:, 0].mean()))

    def log_odds(self, x):
        return (x[:, 0] - self.centre) / 20

    def shap(self, x):
        return None


LENGTH = Model(Length, "the report's length")
FIRST = Kind(FirstTerm, "the first term alone")
"""
ENTRY_POINTS = """
[nlp_toolkit.text_models]
Length = site_models:LENGTH
phrase = site_models:LENGTH
broken = no_such_module:MODEL
mistaken = builtins:int

[nlp_toolkit.risk_models]
first = site_models:FIRST
"""
IN_WORKERS = """
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.parallel import run_jobs

def class_name(name):
    from nlp_toolkit.models.registry import MODELS
    return MODELS[name].scorer.__name__

print(*run_jobs(class_name, ["length", "phrase"], "", 2, True))
"""


@pytest.fixture
def site(tmp_path):
    """A folder in which the package is installed."""
    folder = tmp_path / "site"
    information = folder / "site_models-1.0.dist-info"
    information.mkdir(parents=True)
    (information / "METADATA").write_text("Metadata-Version: 2.1\nName: site-models\nVersion: 1.0\n")
    (information / "entry_points.txt").write_text(ENTRY_POINTS)
    (folder / "site_models.py").write_text(PACKAGE)
    return folder


@pytest.fixture
def python(site, root, tmp_path):
    """Run a fresh interpreter that has the package, and give what it printed."""

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(root)])}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_a_text_model_trains_predicts_and_is_named_where_it_is_absent(python, reports, tmp_path):
    reports.to_csv(tmp_path / "reports.csv", index=False)
    python("-m", "nlp_toolkit", "train", "reports.csv", "--label", "edema", "--model", "length", "--out", "study")
    python("-m", "nlp_toolkit", "predict", "study", "reports.csv", "--out", "answers.csv")
    assert pd.read_csv(tmp_path / "answers.csv")["edema_probability"].nunique() > 10
    with pytest.raises(nt.InputError, match="'length', which is not installed.*nlp_toolkit.text_models"):
        nt.load(tmp_path / "study")


def test_workers_find_a_text_model_and_built_in_ones_are_not_replaced(python):
    assert python("-c", IN_WORKERS).split() == ["Length", "Phrase"]


def test_a_risk_model_validates_in_workers_predicts_and_is_named_where_it_is_absent(python, cases, tmp_path):
    cases.to_csv(tmp_path / "cases.csv", index=False)
    options = ["--outcome", "complication", "--predictor", "age", "--model", "first", "--bootstrap", 8, "--jobs", 2]
    python("-m", "nlp_toolkit", "risk", "cases.csv", *options, "--out", "study")
    assert len(list(tmp_path.glob("fitted-by-*"))) > 1
    python("-m", "nlp_toolkit", "predict", "study", "cases.csv", "--out", "answers.csv")
    risk = pd.read_csv(tmp_path / "answers.csv")["complication_probability"]
    assert np.corrcoef(risk, cases["age"])[0, 1] > 0.95
    with pytest.raises(nt.InputError, match="'first', which is not installed.*nlp_toolkit.risk_models"):
        nt.predict(tmp_path / "study", cases)


def test_listing_names_imports_no_model_and_no_numerical_library(python):
    printed = python(
        "-c",
        "import sys; from nlp_toolkit.models.registry import MODELS; from nlp_toolkit.tabular.kinds import KINDS; "
        "print(*MODELS, *KINDS); assert not {'numpy', 'pandas', 'scipy', 'site_models'} & set(sys.modules)",
    )
    assert {"phrase", "length", "forest", "first"} <= set(printed.split())


@pytest.mark.parametrize(
    ("name", "message"),
    [("broken", "no_such_module:MODEL, which fails to import"), ("mistaken", "instance of nlp_toolkit.models")],
)
def test_a_faulty_entry_point_is_named(site, monkeypatch, name, message):
    monkeypatch.syspath_prepend(site)
    with pytest.raises(nt.InputError, match=re.escape(message)):
        Catalogue(MODELS.group, Model, {})[name]


def test_a_kind_from_a_script_gets_what_its_fields_ask_for_in_workers_too(cases, monkeypatch):
    monkeypatch.setitem(KINDS, "twin", Kind(LogisticRisk, "the same again", optimism_corrected=True))
    metrics = nt.risk(cases, "complication", ["logistic", "twin"], predictors=["age"], bootstrap=6, jobs=2).metrics
    corrected = metrics.query("split == 'optimism_corrected'").pivot(index="metric", columns="model", values="estimate")
    assert np.allclose(corrected["twin"], corrected["logistic"])
