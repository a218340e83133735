"""Which findings can be mined (Senders, thesis chapter 6). It runs as it stands, on synthetic reports."""

import nlp_toolkit as nt

REPORTS = None  # your file, such as "export.xlsx"
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}  # and any other keyword of nt.read_reports
RATINGS = None  # your file, with one row per report and rater
RATINGS_SHEET = None  # for a workbook with several sheets
RATINGS_ID = None  # its column of report ids, if that is not named as in REPORTS
RATER = "rater"
FINDINGS = ["edema", "necrosis", "midline_shift", "mass_effect", "cyst", "multifocal", "ependymal_spread"]
SECTIONS = ["findings", "impression"]  # empty to read whole reports
MODEL = "lasso"
FOLDS = 10
GRID = False  # True tunes over the published 140 settings
OPTIONS = {}  # any other keyword of nt.feasibility: {"language": "de", "seed": 1}
OUT = "results/feasibility"

# Nothing below this line needs editing.

# 1. Read the reports and the ratings.
if REPORTS:
    reports = nt.read_reports(REPORTS, **COLUMNS)
    ratings = nt.read_table(RATINGS, sheet=RATINGS_SHEET)
else:
    reports, ratings = nt.synthetic_reports(280)

# 2. Take each finding's consensus and Fleiss' kappa.
# 3. Keep the chosen sections, and cross-validate the model in folds of patients, tuning inside each.
# 4. Correlate AUC with kappa and with minority share.
study = nt.feasibility(
    reports,
    ratings,
    ratings_id=RATINGS_ID,
    rater=RATER,
    labels=FINDINGS,
    sections=SECTIONS,
    model=MODEL,
    folds=FOLDS,
    grid=GRID,
    **OPTIONS,
)

# 5. Read the results, and how a report's accuracy goes with its length.
print(study.feasibility[["label", "auc", "minority_share", "kappa"]], study.correlations, sep="\n\n")
print(study.length_correlations)

# 6. Save the page, and the files that r_analysis/feasibility.R reads.
study.save(OUT)
