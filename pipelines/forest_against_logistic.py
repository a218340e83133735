"""A forest against logistic regression (Stevens et al. 2021). It runs as it stands, on synthetic cases."""

import nlp_toolkit as nt

TABLE = None  # your file, with one row per case
PATIENT = "patient_id"
OUTCOME = "complication"
PREDICTORS = ["age", "minutes", "approach", "smoker"]
RESAMPLES = 100  # published: 5000
OUT = "results/forest-against-logistic"

# 1. Read the cases.
cases = nt.read_table(TABLE) if TABLE else nt.synthetic_cases(450)[0]

# 2. Screen at p < 0.10, and eliminate backwards.
# 3. Repeat imputation, selection and fitting in every resample, for both models.
study = nt.risk(
    cases,
    OUTCOME,
    ["logistic", "forest"],
    predictors=PREDICTORS,
    patient=PATIENT,
    select="backward",
    bootstrap=RESAMPLES,
)

# 4. Read the odds ratios, the shrunk coefficients and the checks.
print(study.univariable, study.coefficients, study.interactions, sep="\n\n")

# 5. Compare the models on the patients left out of each resample.
print(study.metrics.query("metric == 'auc'"), study.comparisons, study.importance, sep="\n\n")

# 6. Save the page and the models.
study.save(OUT)
