"""The TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378), with each item's topic in our own words."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from nlp_toolkit.report.page import Section, shown, slug

ITEMS = {
    "1–2": "Title and abstract",
    "3–4": "Background, target population, inequalities and objectives",
    "5–6": "Data sources, dates, setting, eligibility and treatments",
    "7": "Data preparation",
    "8": "Outcome: definition, assessors and blinding",
    "9": "Predictors: choice, definition and assessors",
    "10": "Sample size and its justification",
    "11": "Missing data",
    "12a": "How the data were partitioned",
    "12b": "Handling of predictors",
    "12c": "Type of model, tuning and internal validation",
    "12d": "Heterogeneity across centres",
    "12e": "Measures of performance",
    "12f": "Model updating",
    "12g": "How predictions are calculated",
    "13": "Class imbalance",
    "14": "Fairness",
    "15": "Model output and thresholds",
    "16": "Differences between training and evaluation data",
    "17": "Ethical approval",
    "18": "Funding, conflicts, protocol, registration, data and code sharing",
    "19": "Patient and public involvement",
    "20a": "Flow of participants",
    "20b–c": "Characteristics of participants",
    "21": "Participants and events in each analysis",
    "22": "The full model",
    "23a": "Performance, with intervals",
    "23b–24": "Results of heterogeneity and updating",
    "25–27": "Interpretation, limitations and use in care",
}

# Where each item's evidence is: a section's title, or a folder.
_ANY_STUDY = {
    "7": "Methods",
    "11": "Data",
    "12a": "Methods",
    "12b": "Methods",
    "12c": "Methods",
    "12e": "Methods",
    "12g": "model/",
    "15": "Methods",
    "20a": "Data",
    "21": "Data",
    "22": "model/",
}
TEXT_STUDY = _ANY_STUDY | {
    "16": "Baseline characteristics",
    "20b–c": "Baseline characteristics",
    "23a": "Ranking and calibration",
}
RISK_STUDY = _ANY_STUDY | {"13": "Methods", "23a": "Performance"}


def tripod_section(sections: Sequence[Section], evidence: Mapping[str, str]) -> Section:
    """`evidence` maps an item to a section's title or to a folder. An absent section is no evidence."""
    titles = {section.title for section in sections}

    def where(place: str) -> str:
        if place in titles:
            return Markup('<a href="#{}">{}</a>').format(slug(place), place)
        return f"The folder {place}" if place.endswith("/") else Markup("<mark>Left to the authors</mark>")

    rows = ({"Item": item, "Topic": topic, "Evidence": where(evidence.get(item, ""))} for item, topic in ITEMS.items())
    return Section("TRIPOD+AI", ["What this study can supply for the checklist, and what only you can.", shown(rows)])
