import shutil
import sqlite3

import httpx
import numpy as np
import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.labelling.guide import Advice
from nlp_toolkit.labelling.server import open_session

LABELS = {"edema": ["0", "1"]}


def test_choices_begin_with_the_name_and_find_a_rare_findings_positives():
    pool = nt.synthetic_reports(400, seed=2)[0]
    y = pd.Series(np.nan, pool.index, name="hydrocephalus")
    for turn in range(8):
        chosen = nt.choose_next(pool["text"], y, 5)
        assert len(set(chosen)) == 5 and y.iloc[chosen].isna().all()
        found = pool["hydrocephalus"][chosen].tolist()
        assert turn or found[:4] == [1, 0, 1, 0], "The first picks seek each class in turn."
        y.iloc[chosen] = pool["hydrocephalus"].iloc[chosen]
    assert y.mean() > 4 * pool["hydrocephalus"].mean()


def read(session, rater, mode, count, truth):
    pages = []
    for _ in range(count):
        page = session.show(rater, mode)
        pages.append(page)
        session.answer(rater, page["report"], page["label"], truth[page["report"]])
    return pages


def test_the_random_stream_ignores_the_model_and_draws_whole_patients(reports, tmp_path):
    table = reports.set_index("report_id")
    plain = [
        page["report"]
        for page in read(open_session(reports, LABELS, tmp_path / "a", 0, 0), "a", "random", 40, table["edema"])
    ]
    session = open_session(reports[::-1], LABELS, tmp_path / "b", 0, 0)
    session.advice = {"edema": Advice(session.order[:5].tolist(), dict.fromkeys(session.order[:5], [(0, 4)]), "")}
    assert all(len(page["pieces"]) == 3 for page in read(session, "a", "guided", 5, table["edema"]))
    pages = read(session, "a", "random", 40, table["edema"])
    assert [page["report"] for page in pages] == plain and all(len(page["pieces"]) == 1 for page in pages)
    patients = table["patient_id"][plain]
    assert set(table.index[table["patient_id"].isin(patients.unique()[:-1])]) <= set(plain)


def test_overlap_is_blind_and_disagreements_are_adjudicated(reports, tmp_path):
    session = open_session(reports, LABELS, tmp_path, 0.5, 0)
    truth = reports.set_index("report_id")["edema"]
    first = {page["report"] for page in read(session, "a", "random", 30, truth)}
    second = read(session, "b", "random", 30, truth.map({"0": "1", "1": "0"}))
    shared = first & {page["report"] for page in second}
    assert 5 < len(shared) < 25 and not any(page["votes"] for page in second)
    (page,) = read(session, "c", "adjudicated", 1, truth)
    assert len(page["votes"]) == 2
    session.export()
    labels = nt.read_table(tmp_path / "labels.csv").set_index("report_id")["edema"]
    assert (
        set(labels.index[labels == ""]) == shared - {page["report"]} and labels[page["report"]] == truth[page["report"]]
    )
    agreement = nt.agreement(nt.read_table(tmp_path / "ratings.csv"), rater="rater", labels=["edema"]).agreement
    assert agreement.set_index("statistic")["estimate"]["raw_agreement"] == 0


def test_other_reports_and_damaged_or_newer_projects_are_refused(reports, tmp_path):
    read(open_session(reports, LABELS, tmp_path, 0, 0), "a", "random", 1, reports.set_index("report_id")["edema"])
    with pytest.raises(nt.InputError, match="other reports"):
        open_session(reports[1:], LABELS, tmp_path, 0, 0)
    sqlite3.connect(tmp_path / "review.sqlite").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(nt.InputError, match="newer"):
        open_session(reports, LABELS, tmp_path, 0, 0)
    (tmp_path / "review.sqlite").write_bytes(b"not a database" * 20)
    with pytest.raises(nt.InputError, match="damaged"):
        open_session(reports, LABELS, tmp_path, 0, 0)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_in_a_browser(start, reports, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    hostile = reports.assign(text="😀 <script>document.title = 'run'</script> " + reports["text"])
    hostile.to_csv(tmp_path / "in.csv", index=False)
    labels = ["--label", "edema", "--label", "grade=low,high,<b>"]
    server = start("review", tmp_path / "in.csv", *labels, "--project", tmp_path / "project", "--quiet")
    address = server.stdout.readline().split()[1]
    with httpx.Client(trust_env=False) as client:
        assert client.get(address).status_code == 200
        assert client.get(address[:-1]).status_code == client.post(address.split("?")[0] + "show").status_code == 403
        for header in ({"Host": "other.example"}, {"Origin": "http://other.example"}):
            assert client.get(address, headers=header).status_code == 403

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        report = page.locator("#report")
        expect(report).to_have_attribute("data-stream", "guided")
        first = report.get_attribute("data-report")
        assert "edema" in page.locator("mark").first.inner_text().lower()
        assert "<script>" in report.inner_text() and page.title() == "Review"
        for key, label in (("n", "grade"), ("z", "edema"), ("y", "grade"), ("3", "edema"), ("u", "grade")):
            page.keyboard.press(key)
            expect(report).to_have_attribute("data-label", label)
        expect(report).to_have_attribute("data-stream", "random")
        assert page.locator("mark").count() == 0
        server.kill()
        server.wait()
        page.keyboard.press("1")
        expect(page.locator("#problem")).to_contain_text("Not saved")

    entries = open_session(hostile, LABELS, tmp_path / "project", 0, 0).entries()
    assert [(entry.value, entry.stream) for entry in entries] == [("1", "guided"), ("<b>", "guided"), ("", "random")]
    assert entries[0].report_id == first
