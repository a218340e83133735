"""The examples in the manual and in pipelines/ run as they stand."""

import doctest
import inspect
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import nlp_toolkit as nt
from nlp_toolkit.labelling.server import open_session
from nlp_toolkit.models.registry import MODELS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```(sh|python)\n(.*?)```", re.DOTALL)


@pytest.fixture(scope="module")
def workplace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    subprocess.run([sys.executable, "-m", "nlp_toolkit", "demo", "--quiet"], cwd=folder, check=True)
    return folder


def label_instead_of_a_person(reports, labels, project, **_):
    session, truth = (
        open_session(reports, {name: ["0", "1"] for name in labels}, project, 0, 0),
        reports.set_index("report_id"),
    )
    for _ in range(200):
        page = session.show("reader", "random")
        session.answer("reader", page["report"], page["label"], truth[page["label"]][page["report"]])
    session.export()


def test_the_demo(workplace):
    for study in ("demo", "demo/comparison", "demo/feasibility"):
        assert "is synthetic" in (workplace / study / "report.html").read_text(encoding="utf-8")
    assert nt.read_table(workplace / "demo" / "registry.csv")["edema"].isin(["0", "1"]).all()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))], ids=lambda page: page.name
)
def test_examples(page, workplace, cli, monkeypatch):
    monkeypatch.chdir(workplace)
    monkeypatch.setattr(nt, "review", label_instead_of_a_person)
    monkeypatch.setitem(MODELS, "length", None)  # so that the example's model is removed again
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(code, {"__name__": "__main__"})
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            status, printed = cli(*shlex.split(line, comments=True)[1:])
            assert status == 0, f"{line}: {printed}"


def test_the_reference_has_every_column_that_the_examples_wrote(workplace):
    """After the examples, in the same folder."""
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8").partition("## Commands")[0]
    everywhere = reference.partition("### By file")[0]
    for file in workplace.rglob("*.csv"):
        study = file.parent.parent if file.parent.name == "private" else file.parent
        if not (study / "study.toml").exists() or file.name in ("registry.csv", "consensus.csv"):
            continue
        name = file.relative_to(study).as_posix()
        row = "".join(line for line in reference.splitlines() if f"`{name}`" in line.split(" | ")[0])
        assert row or name == "split.csv", name
        for column in file.read_text(encoding="utf-8-sig").partition("\n")[0].strip().split(","):
            is_part = name == "baseline.csv" and re.match("train|validation|test|fold", column)
            assert is_part or f"`{re.sub('_(low|high|sd)$', '', column)}`" in everywhere + row, (name, column)


def test_the_reference_is_what_the_code_gives():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8"), "Run python scripts/reference.py"


@pytest.mark.parametrize("name", nt.__all__)
def test_a_public_name_has_its_parameters_and_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(nt, name)
    docstring = inspect.getdoc(public)
    is_error = isinstance(public, type) and issubclass(public, Exception)
    for parameter in [] if is_error else inspect.signature(public).parameters:
        assert re.search(rf"\b{parameter}\b", docstring.partition("Parameters\n")[2]), parameter
    example = doctest.DocTestParser().get_doctest(docstring, {"nt": nt, name: public}, name, None, 0)
    assert example.examples
    assert not doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(example).failed


def test_the_labels_needed_follow_from_the_formula():
    def needed(sensitivity, specificity, share=0.1):
        called = share * sensitivity + (1 - share) * (1 - specificity)
        squared = (share * sensitivity - share * called) ** 2 / (share * (1 - share) * called * (1 - called))
        return round(1.96**2 * share * (1 - share) * (1 - squared) / 0.02**2)

    row = f"{needed(0.5, 0.5)} with no model, {needed(0.9, 0.95)} at 90% sensitivity and 95% specificity, and "
    assert f"{row}{needed(0.95, 0.99)} at 95% and 99%" in (ROOT / "docs" / "labelling.md").read_text(encoding="utf-8")


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles], (
                page,
                anchor,
            )


def test_help_imports_nothing_heavy():
    printed = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nlp_toolkit", "--help"], capture_output=True, text=True
    )
    assert "prevalence" in printed.stdout and not re.search(r"\| +(numpy|pandas|scipy)\n", printed.stderr)


def test_no_public_name_is_hidden_by_a_package():
    assert not {path.stem for path in (ROOT / "nlp_toolkit").iterdir()} & set(nt.__all__)
