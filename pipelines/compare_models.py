"""Compare text classifiers on one finding (Senders, thesis chapter 7). It runs as it stands, on synthetic reports."""

from importlib.util import find_spec

import nlp_toolkit as nt

REPORTS = None  # your file, such as "export.xlsx"
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}  # and any other keyword of nt.read_reports
LABELS = ["multifocal"]
POSITIVE = {}  # the finding, for a label whose two classes are not yes and no: {"grade": "high"}
MODELS = ["logistic", "lasso", "mlp", "phrase"] + (["textminer", "cnn", "lstm", "gru"] if find_spec("keras") else [])
REFERENCE = MODELS[0]  # the others are compared with it
BASELINE = ["age", "sex"]  # columns that describe the patients; may be empty
HOLDOUT = True  # False leaves the design to the toolkit, which cross-validates small studies
OPTIONS = {}  # any other keyword of nt.train: {"language": "de", "seed": 1}
OUT = "results/model-comparison"

# Nothing below this line needs editing.

# 1. Read the reports.
reports = nt.read_reports(REPORTS, **COLUMNS) if REPORTS else nt.synthetic_reports()[0]

# 2. Clean and stem them, and split the patients 2:1:1.
# 3. Fit each model, tuning and calibrating it on the validation set.
# 4. Score the test set once, and compare each model with the reference.
study = nt.train(
    reports, LABELS, MODELS, positive=POSITIVE, holdout=HOLDOUT, reference=REFERENCE, baseline=BASELINE, **OPTIONS
)

# 5. Read the results.
print(study.metrics.query("split != 'validation' and metric == 'auc'"))
if len(MODELS) > 1:
    print(study.comparisons)

# 6. Save the page, the figures and the models, and label every report with the best one.
study.save(OUT)
print(nt.predict(study, reports).head())
