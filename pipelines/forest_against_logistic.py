"""A forest against logistic regression (Stevens et al. 2021). It runs as it stands, on synthetic cases."""

import nlp_toolkit as nt

TABLE = None  # your file, with one row per case
SHEET = None  # for a workbook with several sheets
PATIENT = "patient_id"
OUTCOME = "complication"
EVENT = None  # the outcome's value that is the event, if its values are not yes and no
PREDICTORS = ["age", "minutes", "approach", "smoker"]
MODELS = ["logistic", "forest"]  # the others are compared with the first
SELECT = "backward"  # or "none"
RESAMPLES = 100  # published: 5000
OPTIONS = {}  # any other keyword of nt.risk: {"categorical": ["asa"], "trees": 500}
OUT = "results/forest-against-logistic"

# Nothing below this line needs editing.

# 1. Read the cases.
cases = nt.read_table(TABLE, sheet=SHEET) if TABLE else nt.synthetic_cases(450)[0]

# 2. Screen at p < 0.10, and eliminate backwards.
# 3. Repeat imputation, selection and fitting in every resample, for each model.
study = nt.risk(
    cases,
    OUTCOME,
    MODELS,
    positive=EVENT,
    predictors=PREDICTORS,
    patient=PATIENT,
    select=SELECT,
    bootstrap=RESAMPLES,
    **OPTIONS,
)

# 4. Read the odds ratios, the shrunk coefficients and the checks.
if "logistic" in MODELS:
    print(study.univariable, study.coefficients, study.interactions, sep="\n\n")

# 5. Compare the models on the patients left out of each resample.
print(study.metrics.query("metric == 'auc'"), study.importance, sep="\n\n")
if len(MODELS) > 1:
    print(study.comparisons)

# 6. Save the page and the models.
study.save(OUT)
