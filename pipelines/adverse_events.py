"""Adverse events from hospital metadata (Wittlinger et al. 2025). It runs as it stands, on synthetic cases."""

from importlib.util import find_spec

import nlp_toolkit as nt

CASES, MATERIALS = None, None  # your files: a row per case, and a row per item used
ID, PATIENT, ITEM = "case_id", "patient_id", "item"
OUTCOME = "complication"
MERGE = {}  # for several procedures in a stay: {"codes": "pool", "date": "earliest", "minutes": "max", OUTCOME: "max"}
FILL = {}  # constants for missing values: {"days_to_readmission": 1000}
MODELS = ["forest"] + [name for name in ("lightgbm", "catboost") if find_spec(name)]  # and "tabnet"
IMBALANCE = "none"  # or "weights" or "smote"
SPLITS = 20  # published: 100
OUT = "results/adverse-events"

# 1. Read the tables. For outcomes from a language model, see language_model_labels.py.
tables = [nt.read_table(CASES), nt.read_table(MATERIALS)] if CASES else list(nt.synthetic_cases())

# 2. Join them, merge each stay, one-hot the codes and count the items.
# 3. In each random split of patients: impute, eliminate variables for the forest, fit and score.
study = nt.risk(
    tables, OUTCOME, MODELS, id=ID, patient=PATIENT, items=[ITEM], merge=MERGE, fill=FILL,
    select="backward", imbalance=IMBALANCE, splits=SPLITS,
)  # fmt: skip

# 4. Read AUC, and average precision beside the event rate, as mean and SD.
print(study.metrics.query("split == 'test'")[["model", "metric", "estimate", "sd"]])

# 5. Read the permutation and SHAP importance.
print(study.importance.groupby("model").head(5))

# 6. Save the page and the models.
study.save(OUT)
