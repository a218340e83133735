"""Train on a language model's labels, and test on people's (Wittlinger et al. 2025, step 1).

Start a server first (docs/language-models.md), and give its address: python language_model_labels.py URL MODEL
"""

import sys

import nlp_toolkit as nt

REPORTS = None  # your file, in which some randomly drawn reports have a person's label
COLUMNS = {"text": "text", "id": "report_id", "patient": "patient_id"}  # and any other keyword of nt.read_reports
LABEL = "edema"  # the column of people's labels
QUESTION = "Does the report say that edema is present?"
ASK_OPTIONS = {}  # any other keyword of nt.ask: {"timeout": 300}
TRAIN_OPTIONS = {}  # and of nt.train: {"models": ["lasso"], "language": "de"}
OUT = "results/language-model-labels"
CACHE = f"{OUT}.cache"  # the answers so far

# Nothing below this line needs editing.

if len(sys.argv) != 3:
    sys.exit(__doc__)
_, url, llm = sys.argv

# 1. Read the reports. Of the synthetic ones, only every third patient keeps a label.
if REPORTS:
    reports = nt.read_reports(REPORTS, **COLUMNS)
else:
    reports = nt.synthetic_reports(150)[0]
    reports[LABEL] = reports[LABEL].where(reports["patient_id"].factorize()[0] % 3 == 0)

# 2. Ask the question of every report. If this is interrupted, running it again resumes.
answers = nt.ask(reports, {LABEL: QUESTION}, url=url, llm=llm, cache=CACHE, **ASK_OPTIONS)
print(answers[f"{LABEL}_error"].value_counts())

# 3. Put the model's labels beside people's. They train, and never test.
reports[f"{LABEL}_model"] = answers[LABEL]
study = nt.train(reports, [LABEL], **TRAIN_OPTIONS)

# 4. Read how the language model and the classifier did against people.
print(study.model_label_audit, study.metrics, sep="\n\n")

# 5. Save the page and the classifier.
study.save(OUT)
