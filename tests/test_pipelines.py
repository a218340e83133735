"""Each script in pipelines/ adapts to other files by a change of its top lines alone."""

import json
import re
import runpy
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest

import nlp_toolkit as nt

PIPELINES = Path(__file__).parent.parent / "pipelines"
END_OF_TOP = "# Nothing below this line needs editing.\n"
COLUMNS = {"text": "Dictation", "id": "Exam No", "patient": "Chart"}
FINDINGS = {"edema": "Swelling", "necrosis": "Dead Tissue"}
ONE_JOB = {"jobs": 1}  # starting workers takes longer than these fits do
SMALL_FOREST = ONE_JOB | {"trees": 10}


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(name, **settings):
    """Run a copy of the script with these top lines replaced, and give its study."""
    top, rest = (PIPELINES / f"{name}.py").read_text(encoding="utf-8").split(END_OF_TOP)
    for setting, value in (settings | {"OUT": "mine/study"}).items():
        top, replaced = re.subn(rf"^{setting} = .*$", f"{setting} = {value!r}", top, flags=re.MULTILINE)
        assert replaced == 1, setting
    Path("script.py").write_text(top + rest, encoding="utf-8")
    study = runpy.run_path("script.py")["study"]
    assert Path("mine/study/report.html").exists()
    assert not Path("results").exists()
    return study


def save_workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path


@pytest.fixture
def export(synthetic):
    """The synthetic reports, sharing no column name and no heading with them."""
    reports = synthetic[0]
    return pd.DataFrame(
        {
            "Exam No": reports["report_id"],
            "Chart": reports["patient_id"],
            "Dictation": reports["text"].str.replace("FINDINGS:", "SEEN:").str.replace("IMPRESSION:", "VERDICT:"),
            "Years": reports["age"],
            "Swelling": reports["edema"].map({0: "no", 1: "yes"}),
            "Core": reports["necrosis"].map({0: "solid", 1: "hollow"}),
        }
    )


@pytest.fixture
def operations():
    """Likewise the synthetic cases and their items, with an outcome that is not yes or no."""
    cases, items = nt.synthetic_cases(250, seed=1)
    cases["complication"] = cases["complication"].map({0: "smooth", 1: "eventful"})
    cases.columns = ["Op", "Chart", "Years", "Duration", "Route", "Tobacco", "Billing", "Course"]
    cases["Days In"] = cases["Course"].map({"smooth": 2, "eventful": 9})
    used = items.value_counts().reset_index().set_axis(["Op", "Article", "Pieces"], axis="columns")
    return cases, used


def test_compare_models(export):
    export.to_csv("export.csv", index=False, sep=";")
    study = run(
        "compare_models",
        REPORTS="export.csv",
        COLUMNS=COLUMNS,
        LABELS=["Core"],
        POSITIVE={"Core": "hollow"},
        MODELS=["phrase", "lasso"],
        BASELINE=["Years"],
        OPTIONS=ONE_JOB,
    )
    assert set(study.comparisons["reference"]) == {"phrase"}
    assert "Core (hollow against solid)" in study.summary[1]


def test_learning_curves(export):
    export.to_parquet("export.parquet")
    study = run(
        "learning_curves",
        REPORTS="export.parquet",
        COLUMNS=COLUMNS,
        LABELS=["Swelling"],
        MODELS=["lasso"],
        SIZES=[30, 60],
        REPEATS=2,
        THRESHOLDS=[0.7],
        CHECKPOINT="mine",
    )
    assert study.curve_summary[["size", "fits"]].to_numpy().tolist() == [[30, 2], [60, 2]]
    assert study.thresholds["threshold"].tolist() == [0.7]


def test_feasibility(export, synthetic):
    ratings = synthetic[1][["report_id", "rater", *FINDINGS]].set_axis(["Key", "Who", *FINDINGS.values()], axis=1)
    book = save_workbook("book.xlsx", Exams=export.drop(columns="Swelling"), Votes=ratings)
    study = run(
        "feasibility",
        REPORTS=book,
        COLUMNS=COLUMNS | {"sheet": "Exams"},
        RATINGS=book,
        RATINGS_SHEET="Votes",
        RATINGS_ID="Key",
        RATER="Who",
        FINDINGS=list(FINDINGS.values()),
        SECTIONS=["findings"],
        FOLDS=2,
        OPTIONS=ONE_JOB | {"headings": {"findings": ["SEEN"]}},
    )
    assert study.feasibility["label"].tolist() == list(FINDINGS.values())
    assert "only these sections were read: findings." in study.html()


@pytest.mark.parametrize("has_materials", [True, False])
def test_adverse_events(operations, has_materials):
    cases, used = operations
    book = save_workbook("book.xlsx", Cases=cases, Used=used)
    materials = {"MATERIALS": book, "MATERIALS_SHEET": "Used", "ITEM": "Article", "QUANTITY": "Pieces"}
    study = run(
        "adverse_events",
        CASES=book,
        CASES_SHEET="Cases",
        ID="Op",
        PATIENT="Chart",
        OUTCOME="Course",
        EVENT="eventful",
        EXCLUDE=["Days In"],
        FILL={"Duration": 0},
        MODELS=["forest"],
        SPLITS=2,
        OPTIONS=SMALL_FOREST,
        **(materials if has_materials else {}),
    )
    variables = " ".join(study.importance["variable"])
    assert ("Article" in variables) == has_materials
    assert "Days In" not in variables


def test_forest_against_logistic(operations):
    operations[0].to_csv("cases.tsv", index=False, sep="\t")
    study = run(
        "forest_against_logistic",
        TABLE="cases.tsv",
        PATIENT="Chart",
        OUTCOME="Course",
        EVENT="eventful",
        PREDICTORS=["Years", "Route"],
        RESAMPLES=3,
        OPTIONS=SMALL_FOREST,
    )
    assert set(study.importance["variable"]) == {"Years", "Route"}
    assert set(study.comparisons["reference"]) == {"logistic"}


class KeywordModel(BaseHTTPRequestHandler):
    """A language model that says yes to one phrase."""

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if b"vasogenic edema" in request:
            answer = {"excerpt": "vasogenic edema", "answer": "yes"}
        else:
            answer = {"excerpt": "", "answer": "no"}
        reply = {"choices": [{"finish_reason": "stop", "message": {"content": json.dumps(answer)}}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def model_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), KeywordModel) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_language_model_labels(export, model_url, monkeypatch):
    export = export[:160]
    export.assign(Swelling=export["Swelling"][:100]).to_csv("export.csv", index=False)
    monkeypatch.setattr(sys, "argv", ["", model_url, "mock"])
    study = run(
        "language_model_labels",
        REPORTS="export.csv",
        COLUMNS=COLUMNS,
        LABEL="Swelling",
        QUESTION="Is there swelling?",
        TRAIN_OPTIONS=ONE_JOB | {"folds": 2},
    )
    assert set(study.model_label_audit["label"]) == {"Swelling"}
    assert set(study.model_label_audit["n"]) == {100}


SMALL = {
    "compare_models": {"MODELS": ["logistic"], "OPTIONS": ONE_JOB},
    "learning_curves": {"MODELS": ["lasso"], "SIZES": [50], "REPEATS": 2, "CHECKPOINT": "mine"},
    "feasibility": {"FOLDS": 2, "OPTIONS": ONE_JOB},
    "adverse_events": {"MODELS": ["forest"], "SPLITS": 2, "OPTIONS": SMALL_FOREST},
    "forest_against_logistic": {"RESAMPLES": 2, "OPTIONS": SMALL_FOREST},
}


@pytest.mark.parametrize("name", SMALL)
def test_the_names_as_they_stand_suit_the_synthetic_data(name):
    run(name, **SMALL[name])
