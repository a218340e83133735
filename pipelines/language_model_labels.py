"""Train on a language model's labels, and test on people's (Wittlinger et al. 2025, step 1).

Start a server first (docs/language-models.md), and give its address: python language_model_labels.py URL MODEL
"""

import sys

import nlp_toolkit as nt

REPORTS = None  # your file, in which some randomly drawn reports have a person's label
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}
LABEL, QUESTION = "edema", "Does the report say that edema is present?"
OUT = "results/language-model-labels"

if len(sys.argv) != 3:
    sys.exit(__doc__)

# 1. Read the reports. Of the synthetic ones, only every third patient keeps a label.
if REPORTS:
    reports = nt.read_reports(REPORTS, **COLUMNS)
else:
    reports = nt.synthetic_reports(150)[0]
    reports[LABEL] = reports[LABEL].where(reports["patient_id"].factorize()[0] % 3 == 0)

# 2. Ask the question of every report. If this is interrupted, running it again resumes.
answers = nt.ask(reports, {LABEL: QUESTION}, url=sys.argv[1], llm=sys.argv[2], cache=f"{OUT}.cache")
print(answers[f"{LABEL}_error"].value_counts())

# 3. Put the model's labels beside people's. They train, and never test.
study = nt.train(reports.assign(**{f"{LABEL}_model": answers[LABEL]}), [LABEL])

# 4. Read how the language model and the classifier did against people.
print(study.model_label_audit, study.metrics, sep="\n\n")

# 5. Save the page and the classifier.
study.save(OUT)
