import subprocess
import sys
from pathlib import Path

import pytest

import nlp_toolkit as nt
from nlp_toolkit.data.synthetic import synthetic_cases, synthetic_reports


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def synthetic():
    return synthetic_reports(200, seed=1)


@pytest.fixture(scope="session")
def reports(synthetic):
    return synthetic[0].astype(str)


@pytest.fixture(scope="session")
def cases():
    return synthetic_cases(300, seed=1)[0]


@pytest.fixture(scope="session")
def trained(reports, tmp_path_factory):
    """A cross-validated study on the first 150 patients, saved beside its input."""
    folder = tmp_path_factory.mktemp("trained")
    reports[reports["patient_id"].isin(reports["patient_id"].unique()[:150])].to_csv(
        folder / "reports.csv", index=False
    )
    nt.train(nt.read_reports(folder / "reports.csv"), ["edema", "diagnosis"]).save(folder / "study")
    return folder / "study"


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process. Gives the exit status and all that was printed."""
    from nlp_toolkit.cli import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["nlp-toolkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return run


@pytest.fixture
def start():
    """Start a Python module in a process of its own, which ends with the test."""
    processes = []

    def run(*arguments, module="nlp_toolkit"):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.wait()
