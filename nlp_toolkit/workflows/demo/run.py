"""`demo`: the main job on synthetic reports, with its input files left as templates."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from nlp_toolkit.data.synthetic import FINDINGS, synthetic_cases, synthetic_reports
from nlp_toolkit.report.result import Result, claimed_folder
from nlp_toolkit.settings.definition import takes
from nlp_toolkit.workflows.demo.settings import DemoSettings
from nlp_toolkit.workflows.feasibility.run import feasibility
from nlp_toolkit.workflows.predict.run import predict
from nlp_toolkit.workflows.study import fingerprint_of
from nlp_toolkit.workflows.train.run import train

REPORTS = "data/synthetic_reports"
RATINGS = "data/synthetic_ratings"
LABELLED_PATIENTS = 450
UNLABELLED_PATIENTS = 150
NOTICE = "Every report, patient and rater here is synthetic. These figures say nothing about real reports."


@takes(DemoSettings)
def demo(settings: DemoSettings) -> Result:
    """Write a study of synthetic reports, with `data/`, `registry.csv`, `comparison/` and `feasibility/`.

    Returns
    -------
    Result
        That of `train`, with the two further studies as its `parts`.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.demo("demo").metrics  # doctest: +SKIP
    """
    labels = ["diagnosis", *FINDINGS]
    reports, ratings = _inputs(labels, settings)
    cases, items = synthetic_cases(seed=settings.seed)
    common: dict[str, Any] = {"seed": settings.seed, "jobs": settings.jobs}
    main: dict[str, Any] = common | {"reports": reports, "labels": labels, "baseline": ["age", "sex", "site"]}
    models = ["phrase", "lasso"]
    if find_spec("keras"):
        models += ["textminer", "cnn"]

    with claimed_folder(settings.out, fingerprint_of(train, main)) as output:
        result = train(**main)
        result.parts["comparison"] = train(reports, ["diagnosis"], models, **common)
        result.parts["feasibility"] = feasibility(
            reports, ratings, rater="rater", labels=list(FINDINGS), folds=5, **common
        )
        result.tables |= {
            REPORTS: reports,
            RATINGS: ratings,
            "data/synthetic_cases": cases,
            "data/synthetic_items": items,
            "registry": predict(result, reports, jobs=settings.jobs),
        }
        for part in (result, *result.parts.values()):
            part.title = f"Synthetic demo: {part.title.lower()}"
            part.summary = [NOTICE, *part.summary]
        result.publish(output)
    return result


def _inputs(labels: list[str], settings: DemoSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """As if read from the files that they will be saved to, so that `run` can repeat the study."""
    reports, ratings = synthetic_reports(LABELLED_PATIENTS + UNLABELLED_PATIENTS, settings.seed)
    unlabelled = pd.factorize(reports["patient_id"])[0] >= LABELLED_PATIENTS
    reports = reports.astype(str)
    reports.loc[unlabelled, labels] = ""
    ratings = ratings[ratings["report_id"].isin(reports["report_id"][~unlabelled])].astype(str)
    folder = Path(settings.out).resolve()
    reports.attrs["source"] = {"reader": "reports", "paths": [str(folder / f"{REPORTS}.csv")]}
    ratings.attrs["source"] = {"reader": "table", "paths": [str(folder / f"{RATINGS}.csv")]}
    return reports, ratings
