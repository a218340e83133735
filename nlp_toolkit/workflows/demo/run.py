"""`demo`: the main job on synthetic reports, with its input files left as templates."""

import os
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from nlp_toolkit.data.synthetic import FINDINGS, synthetic_cases, synthetic_reports
from nlp_toolkit.report.result import Result, claimed_folder
from nlp_toolkit.workflows.feasibility.run import feasibility
from nlp_toolkit.workflows.predict.run import predict
from nlp_toolkit.workflows.study import record_of
from nlp_toolkit.workflows.train.run import train

UNLABELLED_PATIENTS = 150
NOTICE = "Every report, patient and rater here is synthetic. These figures say nothing about real reports."


def demo(out: str | os.PathLike[str] = "demo", seed: int = 0, jobs: int | None = None) -> Result:
    """Write a study to `out`, with `data/`, `registry.csv`, and further studies in `comparison/` and `feasibility/`."""
    reports, ratings = synthetic_reports(450 + UNLABELLED_PATIENTS, seed)
    labels = ["diagnosis", *FINDINGS]
    unlabelled = pd.factorize(reports["patient_id"])[0] >= 450
    reports = reports.astype(str)
    reports.loc[unlabelled, labels] = ""
    ratings = ratings[ratings["report_id"].isin(reports["report_id"][~unlabelled])].astype(str)
    files = {"data/synthetic_reports": reports, "data/synthetic_ratings": ratings}
    cases = dict(zip(("data/synthetic_cases", "data/synthetic_items"), synthetic_cases(seed=seed), strict=True))
    for (name, table), reader in zip(files.items(), ("reports", "table"), strict=True):
        table.attrs["source"] = {"reader": reader, "paths": [str(Path(out, f"{name}.csv").resolve())]}

    settings = {"reports": reports, "labels": labels, "baseline": ["age", "sex", "site"], "seed": seed, "jobs": jobs}
    with claimed_folder(out, record_of(train, settings)["fingerprint"]) as output:
        result = train(**settings)  # type: ignore[arg-type]
        models = ["phrase", "lasso", *(["textminer", "cnn"] if find_spec("keras") else [])]
        result.parts["comparison"] = train(reports, ["diagnosis"], models, seed=seed, jobs=jobs)
        result.parts["feasibility"] = feasibility(
            reports, ratings, rater="rater", labels=list(FINDINGS), folds=5, seed=seed, jobs=jobs
        )
        result.tables |= files | cases | {"registry": predict(result, reports, jobs=jobs)}
        for part in (result, *result.parts.values()):
            part.title = f"Synthetic demo: {part.title.lower()}"
            part.summary = [NOTICE, *part.summary]
        result.publish(output)
    return result
