"""What a release stored opens for good. These fixtures are synthetic, and must never be made again."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.labelling.server import open_session

VERSIONS = sorted((Path(__file__).parent / "fixtures").glob("version-*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
class TestEveryVersion:
    def test_models_give_the_same_probabilities(self, folder):
        inputs = {
            "text-model": nt.read_reports(folder / "reports.csv"),
            "risk-model": nt.read_table(folder / "cases.csv"),
        }
        for (kind, model), expected in pd.read_csv(folder / "probabilities.csv").groupby(["kind", "model"]):
            found = nt.predict(folder / kind, inputs[kind][: len(expected)], model=model).filter(like="_probability")
            assert np.allclose(found.iloc[:, 0], expected["probability"], atol=1e-5), model

    def test_the_study_file_runs(self, folder):
        assert set(nt.run(folder / "study.toml").metrics["model"]) == {"phrase", "lasso"}

    def test_the_review_project_goes_on(self, folder, tmp_path):
        shutil.copy(folder / "review.sqlite", tmp_path)
        session = open_session(nt.read_reports(folder / "reports.csv"), {"edema": ["0", "1"]}, tmp_path, 0.2, 0)
        session.export()
        assert (tmp_path / "labels.csv").read_text() == (folder / "labels.csv").read_text()
        assert session.show("a", "random")["report"] == (folder / "next-report.txt").read_text()
