"""Adverse events from hospital metadata (Wittlinger et al. 2025). It runs as it stands, on synthetic cases."""

from importlib.util import find_spec

import nlp_toolkit as nt

CASES = None  # your file, with a row per case
MATERIALS = None  # your file with a row per item used, if you have one
CASES_SHEET = None  # for a workbook with several sheets
MATERIALS_SHEET = None
ID = "case_id"  # in both files
PATIENT = "patient_id"
ITEM = "item"  # in MATERIALS
QUANTITY = None  # its column of how many were used, if it has one
OUTCOME = "complication"
EVENT = None  # the outcome's value that is the event, if its values are not yes and no
EXCLUDE = []  # columns that are known only afterwards
MERGE = {}  # for several procedures in a stay: {"codes": "pool", "date": "earliest", "minutes": "max", OUTCOME: "max"}
FILL = {}  # constants for missing values: {"days_to_readmission": 1000}
MODELS = ["forest"] + [name for name in ("lightgbm", "catboost") if find_spec(name)]  # and "tabnet"
SELECT = "backward"  # or "none"
IMBALANCE = "none"  # or "weights" or "smote"
SPLITS = 20  # published: 100
OPTIONS = {}  # any other keyword of nt.risk: {"trees": 500, "seed": 1}
OUT = "results/adverse-events"

# Nothing below this line needs editing.

# 1. Read the tables. For outcomes from a language model, see language_model_labels.py.
if CASES:
    tables = [nt.read_table(CASES, sheet=CASES_SHEET)]
    if MATERIALS:
        tables.append(nt.read_table(MATERIALS, sheet=MATERIALS_SHEET))
else:
    tables = list(nt.synthetic_cases())

# 2. Join them, merge each stay, one-hot the codes and count the items.
# 3. In each random split of patients: impute, eliminate variables for the forest, fit and score.
study = nt.risk(
    tables,
    OUTCOME,
    MODELS,
    positive=EVENT,
    id=ID,
    patient=PATIENT,
    items=[ITEM] if len(tables) > 1 else [],
    quantity=QUANTITY,
    exclude=EXCLUDE,
    merge=MERGE,
    fill=FILL,
    select=SELECT,
    imbalance=IMBALANCE,
    splits=SPLITS,
    **OPTIONS,
)

# 4. Read AUC, and average precision beside the event rate, as mean and SD.
print(study.metrics.query("split == 'test'")[["model", "metric", "estimate", "sd"]])

# 5. Read the permutation and SHAP importance.
print(study.importance.groupby("model").head(5))

# 6. Save the page and the models.
study.save(OUT)
