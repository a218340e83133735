import errno
import time

import numpy as np
import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit import parallel
from nlp_toolkit.io import writing


@pytest.fixture(scope="module")
def many(reports, tmp_path_factory):
    path = tmp_path_factory.mktemp("many") / "many.csv"
    reports.sample(12_000, replace=True, random_state=0).assign(report_id=range(12_000)).to_csv(path, index=False)
    return path


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_rows_keep_their_order_and_empty_ones_get_no_answer(cli, trained, reports, tmp_path):
    texts = ["Marked edema is seen by Dr Zorbulax. The orbits are unremarkable.", " ", "Qqq zzz.", "No edema."]
    reports[:4].assign(text=texts).to_csv(tmp_path / "in.csv", index=False)
    assert cli("predict", trained, tmp_path / "in.csv", "--evidence", "--out", tmp_path / "out.csv")[0] == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["report_id"].tolist() == reports["report_id"][:4].tolist()
    assert table["edema"][[0, 3]].tolist() == [1, 0] and np.isnan(table["edema"][1])
    assert table["edema_review"][1:3].tolist() == [1, 1]
    assert table["edema_evidence"][0] == "Marked edema is seen by Dr [NAME]."
    assert cli("predict", trained, tmp_path / "in.csv", "--out", tmp_path / "in.csv")[0] == 2


def test_unflagged_answers_reach_about_the_accuracy_asked(trained):
    unseen = nt.synthetic_reports(400, seed=9)[0]
    table = nt.predict(trained, unseen)
    assert (table["diagnosis"] == unseen["diagnosis"])[table["diagnosis_review"] == 0].mean() > 0.93


def test_by_patient(trained, reports):
    table = nt.predict(trained, reports).assign(date=reports["date"])
    patients = nt.predict(trained, reports[::-1], by_patient=True).set_index("patient_id").sort_index()
    assert patients["edema"].tolist() == table.groupby("patient_id")["edema"].max().tolist()
    first = table.query("diagnosis == 'glioma'").groupby("patient_id")["date"].min()
    assert patients["diagnosis=glioma_first_date"].dropna().to_dict() == first.to_dict()


@pytest.mark.parametrize("verb", ["predict", "redact"])
def test_a_killed_run_resumes(start, cli, trained, many, tmp_path, verb):
    (tmp_path / "key").write_text("a secret of some length")
    given = [verb, trained, many] if verb == "predict" else [verb, many, "--key", tmp_path / "key"]
    process = start(*given, "--out", tmp_path / "out.csv", "--jobs", 1)
    wait_for(lambda: list(tmp_path.glob(".unfinished-*/1.arrow")))
    process.kill()
    process.wait()
    assert not (tmp_path / "out.csv").exists()
    next(tmp_path.glob(".unfinished-*/1.arrow")).write_bytes(b"")  # as a power cut leaves it
    assert "resumed" in cli(*given, "--out", tmp_path / "out.csv")[1]
    cli(*given, "--out", tmp_path / "whole.parquet")
    resumed, whole = (
        pd.read_csv(tmp_path / "out.csv", dtype={"patient_id": str}, keep_default_na=False),
        pd.read_parquet(tmp_path / "whole.parquet"),
    )
    pd.testing.assert_frame_equal(resumed.iloc[:, 1:], whole.iloc[:, 1:], check_dtype=False)
    assert resumed["report_id"].nunique() == 12_000 and not list(tmp_path.glob(".unfinished*"))


def test_ctrl_c_leaves_no_traceback_and_no_output(start, trained, many, tmp_path):
    process = start("predict", trained, many, "--out", tmp_path / "out.csv", "--jobs", 1)
    wait_for(lambda: list(tmp_path.glob(".unfinished-*/0.arrow")))
    process.terminate()  # handled as Ctrl-C is, which a process in the background would ignore
    assert "Traceback" not in process.communicate()[0]
    assert process.returncode and not (tmp_path / "out.csv").exists()


def test_a_full_disk_keeps_the_old_output(cli, trained, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(writing, "_write_rows", full)
    status, printed = cli(
        "predict", trained, trained.parent / "reports.csv", "--out", tmp_path / "out.csv", "--overwrite"
    )
    assert status == 2 and "No space left" in printed and (tmp_path / "out.csv").read_text() == "old"


def test_a_cluster_with_no_worker_says_so_and_stops(cli, trained, tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(parallel, "WAIT_FOR_WORKER", 0.5)
    local = {"host": "127.0.0.1", "protocol": "tcp", "processes": False, "dashboard_address": None}
    with LocalCluster(n_workers=0, **local) as cluster:
        given = ["predict", trained, trained.parent / "reports.csv", "--scheduler", cluster.scheduler_address]
        status, printed = cli(*given, "--out", tmp_path / "out.csv")
        assert status == 2 and "Waiting" in printed and "dask worker" in printed

        cluster.scale(1)
        cluster.wait_for_workers(1)
        with parallel._cluster(abs, cluster.scheduler_address) as (submit, _):
            assert submit(-1).result() == 1
            cluster.sync(next(iter(cluster.workers.values())).close)
            with pytest.raises(nt.InputError, match="no worker"):
                submit(-2).result()


def test_a_cluster_gives_the_same_results_and_survives_losing_a_worker(
    start, cli, trained, many, reports, cases, tmp_path
):
    from distributed import Client

    local = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", tmp_path / "scheduler.json"]
    start("scheduler", *local, "--port", 0, "--dashboard-address", "127.0.0.1:0", module="dask")
    workers = [start("worker", *local, "--no-nanny", "--nthreads", 1, module="dask") for _ in range(2)]
    with Client(scheduler_file=tmp_path / "scheduler.json", set_as_default=False) as client:
        client.wait_for_workers(2)
        address = client.scheduler.address
    process = start("predict", trained, many, "--scheduler", address, "--out", tmp_path / "out.parquet")
    wait_for(lambda: list(tmp_path.glob(".unfinished-*/2.arrow")))
    workers[0].kill()
    assert process.wait() == 0
    cli("predict", trained, many, "--out", tmp_path / "local.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").equals(pd.read_parquet(tmp_path / "local.parquet"))
    for run in (
        lambda **where: nt.redact_reports(reports[:50], key="k", **where),
        lambda **where: nt.learning_curve(reports, ["edema"], sizes=[30], repeats=3, **where).curve,
        lambda **where: nt.risk(cases, "complication", bootstrap=4, trees=10, **where).metrics,
        lambda **where: nt.train(reports, ["edema"], holdout=True, **where).metrics,
    ):
        assert run(scheduler=address).equals(run(jobs=1))
