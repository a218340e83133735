"""Which findings can be mined (Senders, thesis chapter 6). It runs as it stands, on synthetic reports."""

import nlp_toolkit as nt

REPORTS, RATINGS = None, None  # your files; the ratings have one row per report and rater
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}
RATER = "rater"
FINDINGS = ["edema", "necrosis", "midline_shift", "mass_effect", "cyst", "multifocal", "ependymal_spread"]
GRID = False  # True tunes over the published 140 settings
OUT = "results/feasibility"

# 1. Read the reports and the ratings.
if REPORTS:
    reports, ratings = nt.read_reports(REPORTS, **COLUMNS), nt.read_table(RATINGS)
else:
    reports, ratings = nt.synthetic_reports(280)

# 2. Take each finding's consensus and Fleiss' kappa.
# 3. Keep the findings and impression, and cross-validate LASSO in ten folds of patients, tuning inside each.
# 4. Correlate AUC with kappa and with minority share.
study = nt.feasibility(reports, ratings, rater=RATER, labels=FINDINGS, sections=["findings", "impression"], grid=GRID)

# 5. Read the results, and how a report's accuracy goes with its length.
print(study.feasibility[["label", "auc", "minority_share", "kappa"]], study.correlations, sep="\n\n")
print(study.length_correlations)

# 6. Save the page, and the files that r_analysis/feasibility.R reads.
study.save(OUT)
