"""How many labels each model needs (Senders, thesis chapter 8). It runs as it stands, on synthetic reports."""

from importlib.util import find_spec

import nlp_toolkit as nt

REPORTS = None  # your file, such as "export.xlsx"
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}  # and any other keyword of nt.read_reports
LABELS = ["diagnosis"]
MODELS = ["phrase", "lasso"] + (["textminer"] if find_spec("keras") else [])
PUBLISHED = False  # True takes 19 sizes and 100 repeats
SIZES = None  # or your own: [50, 100, 200]
REPEATS = None  # or your own number of draws at each size
THRESHOLDS = [0.95, 0.98]  # the AUCs to reach
OPTIONS = {}  # any other keyword of nt.learning_curve: {"language": "de", "seed": 1}
CHECKPOINT = "results"  # the folder that keeps an unfinished run
OUT = "results/learning-curves"

# Nothing below this line needs editing.

# 1. Read the reports.
reports = nt.read_reports(REPORTS, **COLUMNS) if REPORTS else nt.synthetic_reports()[0]

# 2. Set a quarter of the patients aside for testing.
# 3. At each size, draw that many distinct reports, again and again. Every model gets the same ones.
# 4. Score each fit on the test set. If this is interrupted, running it again resumes.
study = nt.learning_curve(
    reports,
    LABELS,
    MODELS,
    published=PUBLISHED,
    sizes=SIZES,
    repeats=REPEATS,
    thresholds=THRESHOLDS,
    checkpoint=CHECKPOINT,
    **OPTIONS,
)

# 5. Read the mean AUCs, the sizes that reach each threshold, and what more labels would bring.
print(study.curve_summary, study.thresholds, study.forecast, sep="\n\n")

# 6. Save the page and the figures.
study.save(OUT)
