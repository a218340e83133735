"""Clinical text mining: from a hospital's export to validated classifiers, a registry and a paper's numbers."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `--help` answers at once.
_PUBLIC = {
    "InputError": "errors",
    "ReportClassifier": "models.classifier",
    "agreement": "workflows.agreement.run",
    "ask": "workflows.ask.run",
    "choose_next": "labelling.choose",
    "estimate_prevalence": "stats.prevalence",
    "feasibility": "workflows.feasibility.run",
    "prevalence": "workflows.prevalence.run",
    "review": "labelling.server",
    "risk": "workflows.risk.run",
    "assertion": "text.tokens",
    "demo": "workflows.demo.run",
    "evaluate": "workflows.evaluate.run",
    "find_identifiers": "privacy.redaction",
    "learning_curve": "workflows.curve.run",
    "load": "models.classifier",
    "predict": "workflows.predict.run",
    "read_reports": "data.reports",
    "read_table": "io.tables",
    "redact": "privacy.redaction",
    "redact_reports": "workflows.redact.run",
    "run": "workflows.run.run",
    "synthetic_cases": "data.synthetic",
    "synthetic_reports": "data.synthetic",
    "train": "workflows.train.run",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
