"""Compare text classifiers on one finding (Senders, thesis chapter 7). It runs as it stands, on synthetic reports."""

from importlib.util import find_spec

import nlp_toolkit as nt

REPORTS = None  # your file, such as "export.xlsx"
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}
LABELS = ["multifocal"]
MODELS = ["logistic", "lasso", "mlp", "phrase"] + (["textminer", "cnn", "lstm", "gru"] if find_spec("keras") else [])
BASELINE = ["age", "sex"]
OUT = "results/model-comparison"

# 1. Read the reports.
reports = nt.read_reports(REPORTS, **COLUMNS) if REPORTS else nt.synthetic_reports()[0]

# 2. Clean and stem them, and split the patients 2:1:1.
# 3. Fit each model, tuning and calibrating it on the validation set.
# 4. Score the test set once, and compare each model with logistic regression.
study = nt.train(reports, LABELS, MODELS, holdout=True, reference="logistic", baseline=BASELINE)

# 5. Read the results.
print(study.metrics.query("split == 'test' and metric == 'auc'"))
print(study.comparisons)

# 6. Save the page, the figures and the models, and label every report with the best one.
study.save(OUT)
print(nt.predict(study, reports).head())
