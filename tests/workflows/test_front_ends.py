"""What a front end relies on: settings defined once, errors by keyword, progress, a log, and results that load."""

import logging
from dataclasses import KW_ONLY
from typing import Annotated

import pandas as pd
import pytest
import typer
from pydantic import Field
from typer.testing import CliRunner

import nlp_toolkit as nt
from nlp_toolkit.cli import app as commands
from nlp_toolkit.report.result import Result
from nlp_toolkit.settings.definition import Option, settings
from nlp_toolkit.settings.shared import Reports, TextSettings
from nlp_toolkit.workflows.study import study


@settings
class CountSettings(TextSettings):
    reports: Reports
    _: KW_ONLY
    shortest: Annotated[int | None, Field(ge=1), Option("Leave out reports with fewer words.", "N")] = None


@study(CountSettings)
def count(given):
    return Result("Count", [], [], {})


def test_one_definition_gives_the_keyword_flag_check_help_and_record(reports, monkeypatch):
    monkeypatch.setattr(commands, "app", typer.Typer())

    @commands.command
    def counting(settings: Annotated[commands.Given, CountSettings]):
        return str(count(reports, **settings).record["settings"])

    printed = CliRunner().invoke(commands.app, ["--shortest", "3", "--sections", "findings, impression"]).output
    assert printed.strip() == str({"shortest": 3, "sections": ["findings", "impression"]})
    assert "Leave out reports with fewer words." in count.__doc__
    with pytest.raises(nt.InputError, match="`shortest`: input should be greater"):
        count(reports, shortest=0)


@pytest.mark.parametrize(
    ("call", "keyword"),
    [
        (lambda reports: nt.predict("study", reports, jobs=0), "jobs"),
        (lambda reports: nt.predict("study", reports["text"].tolist()), "reports"),
        (lambda reports: nt.redact_reports(reports, keep=[reports["text"][0], 3]), "keep"),
        (lambda reports: nt.redact_reports(reports, kept=["edema"]), "kept"),
        (lambda reports: nt.ask(reports, {}, url="http://127.0.0.1:1", llm="none"), "questions"),
        (lambda reports: nt.train(reports), "labels"),
    ],
)
def test_a_bad_setting_is_named_by_keyword_and_never_quoted(reports, call, keyword):
    with pytest.raises(nt.InputError, match=f"^`{keyword}`: ") as error:
        call(reports)
    assert "--" not in str(error.value) and reports["text"][0][:20] not in str(error.value)


def test_the_command_line_names_flags(cli, trained, tmp_path):
    given = [trained.parent / "reports.csv", "--label", "edema", "--out", tmp_path / "out"]
    assert cli("train", *given, "--review-accuracy", "95")[1].startswith("Error: --review-accuracy: input should be")
    assert cli("curve", *given, "--threshold", "high")[1].startswith("Error: --threshold: ")


def test_a_watcher_sees_each_step_through_and_can_cancel(reports):
    class Recorder(nt.Watcher):
        def advanced(self, step, done, total):
            seen.append((step, done, total))
            if step == stop_at and done == 1:
                self.cancel()

    seen = []
    stop_at = None
    with Recorder():
        nt.learning_curve(reports, ["edema"], sizes=[20], repeats=3, jobs=1)
    assert [done for step, done, _ in seen if step == "Fitting models"] == [0, 1, 2, 3]
    stop_at = "Fitting models"
    with Recorder(), pytest.raises(nt.Cancelled):
        nt.learning_curve(reports, ["edema"], sizes=[20], repeats=3, jobs=1)
    assert seen[-1] == ("Fitting models", 1, 3)


def test_the_log_places_a_failure_without_its_message(cli, trained, tmp_path, monkeypatch):
    def fail(reports, *_, **__):
        raise ValueError(reports["text"].iloc[0])

    monkeypatch.setattr("nlp_toolkit.workflows.train.run.prepare", fail)
    source = trained.parent / "reports.csv"
    status, printed = cli("train", source, "--label", "edema", "--out", tmp_path / "out", "--log", tmp_path / "run.log")
    logged = (tmp_path / "run.log").read_text()
    assert status == 1 and "read_reports: finished" in logged and "train: stopped by ValueError at " in logged
    assert nt.read_reports(source)["text"].iloc[0][:20] not in logged + printed
    assert logging.getLogger("nlp_toolkit").level == logging.NOTSET


def test_a_saved_result_loads_whole(reports, tmp_path):
    numbered = reports[:120].assign(report_id=[f"{number:04}" for number in range(120)])
    result = nt.train(numbered, ["edema"], folds=2)
    result.save(tmp_path / "study")
    loaded = nt.load_result(tmp_path / "study")
    assert repr(loaded) == repr(result) and loaded.html() == result.html() and loaded.record == result.record
    assert loaded.tables.keys() == result.tables.keys() and loaded.figures.keys() == result.figures.keys()
    pd.testing.assert_frame_equal(loaded.metrics, result.metrics, atol=1e-4)
    assert loaded.split["report_id"].tolist() == result.split["report_id"].tolist()
    pd.testing.assert_frame_equal(nt.predict(loaded, reports), nt.predict(result, reports))
    loaded.save(tmp_path / "copy")
    assert repr(nt.load_result(tmp_path / "copy")) == repr(result)


def test_a_column_that_is_vouched_for_is_shown_and_kept(reports, cases):
    brands = reports.assign(device=["Okafor", "Nguyen"] * (len(reports) // 2) + ["Okafor"] * (len(reports) % 2))
    with pytest.raises(nt.InputError, match="`not_personal`"):
        nt.redact_reports(brands, keep=["device"])
    assert set(nt.redact_reports(brands, keep=["device"], not_personal=["device"])["device"]) == {"Okafor", "Nguyen"}
    assert "Nguyen" in nt.train(brands[:120], ["edema"], folds=2, baseline=["device"], not_personal="device").html()
    table = cases.assign(device=brands["device"][: len(cases)].to_numpy())
    result = nt.risk(table, "complication", ["logistic"], predictors=["device"], bootstrap=5, not_personal=["device"])
    assert result.coefficients["term"].str.contains("Okafor|Nguyen").any()


def test_a_table_is_no_key(cli, trained, tmp_path):
    source = trained.parent / "reports.csv"
    status, printed = cli("redact", source, "--key", source, "--out", tmp_path / "shared.csv")
    assert status == 2 and "is a table, and no key" in printed
