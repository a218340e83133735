"""Clinical text mining: from a hospital's export to validated classifiers, a registry and a paper's numbers."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `--help` answers at once.
_PUBLIC = {
    "InputError": "errors",
    "ReportClassifier": "models.classifier",
    "agreement": "studies.agreement",
    "ask": "labelling.ask",
    "choose_next": "labelling.choose",
    "estimate_prevalence": "stats.prevalence",
    "feasibility": "studies.feasibility",
    "prevalence": "studies.prevalence",
    "review": "labelling.server",
    "risk": "studies.risk",
    "assertion": "text.tokens",
    "demo": "studies.demo",
    "evaluate": "studies.evaluate",
    "find_identifiers": "text.redaction",
    "learning_curve": "studies.curve",
    "load": "models.classifier",
    "predict": "studies.predict",
    "read_reports": "data.reports",
    "read_table": "data.tables",
    "redact": "text.redaction",
    "redact_reports": "studies.redact",
    "run": "studies.run",
    "synthetic_cases": "data.synthetic",
    "synthetic_reports": "data.synthetic",
    "train": "studies.train",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
