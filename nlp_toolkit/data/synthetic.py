"""Synthetic reports and cases, for the demo and the tests. Every name, number and finding is invented."""

from datetime import date, timedelta
from math import exp
from random import Random
from typing import NamedTuple

import pandas as pd


class Finding(NamedTuple):
    terms: str  # parted by "|", commonest first
    chances: tuple[float, float, float]  # under each of DIAGNOSES
    vagueness: float  # how often the wording leaves room for doubt, and so raters disagree


DIAGNOSES = {
    "glioma": "high-grade glioma|glioblastoma|infiltrating glial tumour|primary glial neoplasm",
    "meningioma": "meningioma|dural-based extra-axial tumour|benign meningeal tumour",
    "metastasis": "metastasis|metastatic disease|secondary deposit",
}
FINDINGS = {
    "edema": Finding("edema|vasogenic edema|oedema|perilesional swelling", (0.8, 0.4, 0.75), 0.06),
    "necrosis": Finding("necrosis|central necrosis|necrotic change", (0.6, 0.05, 0.35), 0.08),
    "midline_shift": Finding(
        "midline shift|subfalcine herniation|displacement of the septum pellucidum", (0.4, 0.2, 0.2), 0.02
    ),
    "hemorrhage": Finding("hemorrhage|blood products|intratumoral bleeding|haemorrhage", (0.2, 0.04, 0.3), 0.1),
    "mass_effect": Finding(
        "mass effect|sulcal effacement|compression of the lateral ventricle", (0.65, 0.5, 0.45), 0.22
    ),
    "ring_enhancement": Finding("ring enhancement|rim enhancement|peripheral enhancement", (0.55, 0.03, 0.5), 0.12),
    "cyst": Finding("cyst formation|cystic change|fluid-filled cavitation", (0.25, 0.08, 0.15), 0.18),
    "calcification": Finding("calcification|mineralisation|calcified matrix", (0.06, 0.35, 0.02), 0.04),
    "hydrocephalus": Finding("hydrocephalus|ventricular dilatation|ventriculomegaly", (0.08, 0.04, 0.08), 0.03),
    "multifocal": Finding(
        "multifocal disease|satellite nodularity|additional enhancing disease", (0.15, 0.05, 0.55), 0.28
    ),
    "restricted_diffusion": Finding(
        "restricted diffusion|diffusion restriction|low ADC signal", (0.35, 0.15, 0.2), 0.35
    ),
    "ependymal_spread": Finding(
        "ependymal spread|subependymal extension|ventricular wall involvement", (0.25, 0.02, 0.1), 0.45
    ),
}
PRESENT = (
    "There is {}.|Marked {} is seen.|{} is present.|The lesion shows {}.|No change in the {}.|Mild {} is again noted."
)
ABSENT = (
    "No {}.|There is no evidence of {}.|{} is not seen.|{}: none.|The lesion is without {}.|The earlier {} has "
    "resolved."
)
HEDGED = "Possible {}.|{} cannot be excluded.|Appearances are equivocal for {}.|There may be subtle {}."
HISTORY = "Headache.|New seizure.|Progressive weakness.|Confusion and falls.|Visual disturbance.|Follow-up imaging."
ROUTINE = (
    "The orbits are unremarkable.|The paranasal sinuses are clear.|Major flow voids are preserved.|No acute infarct.|"
    "Scattered white matter changes are nonspecific.|The pituitary gland is normal.|The mastoid air cells are aerated."
)
SYLLABLES = ("vel", "mor", "tam", "zin", "quen", "dra", "lox", "bry", "keth", "ulm", "osk", "fen", "yar", "wix")


def synthetic_reports(patients: int = 600, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Reports with their true labels, and the ratings of three imperfect simulated raters, one row per rating."""
    random, reports, ratings = Random(seed), list[dict[str, object]](), []
    radiologists = [_name(random) for _ in range(6)]
    for number in range(patients):
        kind = random.choices(range(3), (0.45, 0.25, 0.3))[0]
        person = {
            "patient_id": f"{number * 7919 + 10_007:08d}",
            "patient_name": f"{_name(random)}, {_name(random)}",
            "age": min(89, max(18, round(random.gauss(58 + 3 * kind, 12)))),
            "sex": random.choice("FM"),
            "site": random.choices(("North", "South", "East"), (5, 3, 2))[0],
        }
        day, truth = date(2018, 1, 1) + timedelta(random.randrange(1800)), dict[str, bool]()
        for _ in range(random.choices((1, 2, 3, 4), (4, 3, 2, 1))[0]):
            day += timedelta(random.randrange(30, 200))
            for name, finding in FINDINGS.items():  # a patient's findings tend to persist
                truth[name] = (
                    truth[name] if name in truth and random.random() < 0.6 else random.random() < finding.chances[kind]
                )
            vague = {name: random.random() < finding.vagueness for name, finding in FINDINGS.items()}
            report_id, diagnosis = f"SYN-{len(reports) + 100_001}", list(DIAGNOSES)[kind]
            text = (
                f"SYNTHETIC REPORT\nPATIENT: {person['patient_name']}  MRN: {person['patient_id']}  DATE: "
                f"{day:%m/%d/%Y}\n{_body(random, truth, vague, diagnosis)}\nSigned by Dr "
                f"{random.choice(radiologists)} on {day:%d %B %Y} 14:{random.randrange(10, 60)}"
            )
            labels = {name: int(present) for name, present in truth.items()}
            reports.append(
                {"report_id": report_id, "patient_id": "", "text": text}
                | person
                | {"date": day.isoformat(), "diagnosis": diagnosis}
                | labels
            )
            for rater, slips in enumerate((0.005, 0.015, 0.03), 1):
                read = {name: labels[name] ^ (random.random() < (0.3 if vague[name] else slips)) for name in FINDINGS}
                ratings.append({"report_id": report_id, "rater": f"simulated_{rater}"} | read)
    return pd.DataFrame(reports), pd.DataFrame(ratings)


def _body(random: Random, truth: dict[str, bool], vague: dict[str, bool], diagnosis: str) -> str:
    def pick(options: str) -> str:
        choices = options.split("|")
        return random.choices(choices, [1 / (rank + 1) for rank in range(len(choices))])[0]

    def say(templates: str, name: str) -> str:
        sentence = pick(templates).format(pick(FINDINGS[name].terms))
        return sentence[0].upper() + sentence[1:]

    sentences = random.sample(ROUTINE.split("|"), 3)
    for name, present in truth.items():
        if vague[name] and random.random() < 0.7:
            sentences.append(say(HEDGED, name))
        elif not vague[name] and (present or random.random() < 0.4):
            sentences.append(say(PRESENT if present else ABSENT, name))
    random.shuffle(sentences)
    place = f"{random.choice(('left', 'right'))} {pick('frontal|temporal|parietal|occipital|cerebellar')}"
    history = f"{pick(HISTORY)} {say('Evaluate for {}.|History of {}.|Query {}.', random.choice(list(FINDINGS)))}"
    favoured = diagnosis if random.random() < 0.93 else random.choice(list(DIAGNOSES))
    other = pick(DIAGNOSES[random.choice([name for name in DIAGNOSES if name != favoured])])
    opinion = pick(
        "most consistent with {0}.|in keeping with {0}. No features of {1}.|favouring {0}; {1} is unlikely.|of "
        "uncertain nature."
    )
    findings = " ".join(_mistyped(random, word) for word in " ".join(sentences).split())
    return (
        f"HISTORY: {history}\nTECHNIQUE: MRI of the brain with and without contrast.\n"
        f"FINDINGS: A {random.randrange(8, 65) / 10} cm {place} lesion. {findings}\n"
        f"IMPRESSION: {place.capitalize()} mass, {opinion.format(pick(DIAGNOSES[favoured]), other)}"
    )


def _mistyped(random: Random, word: str) -> str:
    if len(word) < 6 or random.random() > 0.015:
        return word
    at = random.randrange(1, len(word) - 3)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _name(random: Random) -> str:
    return "".join(random.sample(SYLLABLES, 3)).title()


def synthetic_cases(count: int = 600, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Invented procedures with the outcome `complication`, and a long table of the items used in them."""
    random, cases, items = Random(seed), list[dict[str, object]](), list[dict[str, object]]()
    for number in range(count):
        age, minutes = round(random.gauss(60, 12)), round(random.lognormvariate(4, 0.4))
        approach, smoker = random.choices(("endoscopic", "open", "robotic"), (5, 3, 2))[0], random.random() < 0.3
        codes, clips = random.sample([f"K{code}" for code in range(10, 22)], 2), random.choice((0, 0, 1, 2, 4))
        odds = exp(0.05 * (age - 60) + 1.2 * (approach == "open") + smoker + 0.3 * clips + ("K10" in codes) - 2.8)
        cases.append(
            {
                "case_id": f"SYN-{number:05d}",
                "patient_id": f"P{number * 9 // 10:05d}",
                "age": age,
                "minutes": minutes if random.random() < 0.9 else None,
                "approach": approach,
                "smoker": "yes" if smoker else "no",
                "codes": ";".join(codes),
                "complication": int(random.random() < odds / (1 + odds)),
            }
        )
        used = ["clip"] * clips + random.sample(("snare", "stent", "needle"), 1)
        items += [{"case_id": cases[-1]["case_id"], "item": item} for item in used]
    return pd.DataFrame(cases), pd.DataFrame(items)
