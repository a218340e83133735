"""How many labels each model needs (Senders, thesis chapter 8). It runs as it stands, on synthetic reports."""

from importlib.util import find_spec

import nlp_toolkit as nt

REPORTS = None  # your file, such as "export.xlsx"
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}
LABELS = ["diagnosis"]
MODELS = ["phrase", "lasso"] + (["textminer"] if find_spec("keras") else [])
PUBLISHED = False  # True takes 19 sizes and 100 repeats
OUT = "results/learning-curves"

# 1. Read the reports.
reports = nt.read_reports(REPORTS, **COLUMNS) if REPORTS else nt.synthetic_reports()[0]

# 2. Set a quarter of the patients aside for testing.
# 3. At each size, draw that many distinct reports, again and again. Every model gets the same ones.
# 4. Score each fit on the test set. If this is interrupted, running it again resumes.
study = nt.learning_curve(reports, LABELS, MODELS, published=PUBLISHED, checkpoint="results")

# 5. Read the mean AUCs, the sizes that reach 0.95 and 0.98, and what more labels would bring.
print(study.curve_summary, study.thresholds, study.forecast, sep="\n\n")

# 6. Save the page and the figures.
study.save(OUT)
