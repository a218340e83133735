"""Synthetic reports and cases, for the demo and the tests. Every name, number and finding is invented.

A seed must always give the same data, so the order of the random draws must not change.
"""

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
QUESTIONS = "Evaluate for {}.|History of {}.|Query {}."
LOBES = "frontal|temporal|parietal|occipital|cerebellar"
OPINIONS = (
    "most consistent with {0}.|in keeping with {0}. No features of {1}.|favouring {0}; {1} is unlikely.|of "
    "uncertain nature."
)

RADIOLOGISTS = 6  # few, so that their names recur as real signatures do
FIRST_DAY = date(2018, 1, 1)
DIAGNOSIS_SHARES = (0.45, 0.25, 0.3)
# Chances that make the task imperfect in the ways that real reports do.
PERSISTS = 0.6  # a finding stays as it was in the patient's last report
HEDGED_IF_VAGUE = 0.7  # otherwise a vague finding goes unmentioned
DENIED_IF_ABSENT = 0.4  # likewise
RIGHT_OPINION = 0.93  # otherwise the impression favours any diagnosis
MISTYPED = 0.015  # two letters of a word are swapped
SHORTEST_MISTYPED = 6  # letters; a shorter word could become another
RATER_SLIPS = (0.005, 0.015, 0.03)  # each rater misreads a clear finding
MISREAD_IF_VAGUE = 0.3


def synthetic_reports(patients: int = 600, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Invent brain MRI reports with known labels, and three imperfect simulated raters' readings of them.

    Parameters
    ----------
    patients : int, default 600
        Each has one to four reports, and two on average.
    seed : int, default 0
        The same seed gives the same data.

    Returns
    -------
    reports : pandas.DataFrame
        `report_id`, `patient_id`, `text`, `patient_name`, `age`, `sex`, `site`, `date` and `diagnosis`, and then the
        truth of twelve findings, such as `edema`, as 0 or 1.
    ratings : pandas.DataFrame
        `report_id`, `rater` and the findings, with a row for each report and rater.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> reports, ratings = nt.synthetic_reports(20)
    >>> reports["patient_id"].nunique()
    20
    >>> len(ratings) == 3 * len(reports)
    True
    """
    random = Random(seed)
    radiologists = [_name(random) for _ in range(RADIOLOGISTS)]
    reports: list[dict[str, object]] = []
    ratings = []
    for number in range(patients):
        kind = random.choices(range(len(DIAGNOSES)), DIAGNOSIS_SHARES)[0]
        diagnosis = list(DIAGNOSES)[kind]
        person = _person(random, number, kind)
        day = FIRST_DAY + timedelta(days=random.randrange(1800))
        scans = random.choices((1, 2, 3, 4), weights=(4, 3, 2, 1))[0]
        truth: dict[str, bool] = {}
        for _ in range(scans):
            day += timedelta(days=random.randrange(30, 200))
            truth = _next_truth(random, truth, kind)
            vague = {name: random.random() < finding.vagueness for name, finding in FINDINGS.items()}
            body = _body(random, truth, vague, diagnosis)
            text = _signed(random, body, person, day, radiologists)
            report_id = f"SYN-{len(reports) + 100_001}"
            front = {"report_id": report_id, "patient_id": person["patient_id"], "text": text}
            labels = {name: int(present) for name, present in truth.items()}
            reports.append(front | person | {"date": day.isoformat(), "diagnosis": diagnosis} | labels)
            for rater, slips in enumerate(RATER_SLIPS, 1):
                reading = _reading(random, labels, vague, slips)
                ratings.append({"report_id": report_id, "rater": f"simulated_{rater}"} | reading)
    return pd.DataFrame(reports), pd.DataFrame(ratings)


def _person(random: Random, number: int, kind: int) -> dict[str, object]:
    record_number = number * 7919 + 10_007  # spread out, with leading zeros that a reader must keep
    name = f"{_name(random)}, {_name(random)}"
    age = round(random.gauss(58 + 3 * kind, 12))
    return {
        "patient_id": f"{record_number:08d}",
        "patient_name": name,
        "age": min(89, max(18, age)),
        "sex": random.choice("FM"),
        "site": random.choices(("North", "South", "East"), weights=(5, 3, 2))[0],
    }


def _name(random: Random) -> str:
    return "".join(random.sample(SYLLABLES, 3)).title()


def _next_truth(random: Random, last: dict[str, bool], kind: int) -> dict[str, bool]:
    truth = {}
    for name, finding in FINDINGS.items():
        if name in last and random.random() < PERSISTS:
            truth[name] = last[name]
        else:
            truth[name] = random.random() < finding.chances[kind]
    return truth


def _reading(random: Random, labels: dict[str, int], vague: dict[str, bool], slips: float) -> dict[str, int]:
    reading = {}
    for name, label in labels.items():
        chance_of_error = MISREAD_IF_VAGUE if vague[name] else slips
        reading[name] = 1 - label if random.random() < chance_of_error else label
    return reading


def _signed(random: Random, body: str, person: dict[str, object], day: date, radiologists: list[str]) -> str:
    radiologist = random.choice(radiologists)
    minute = random.randrange(10, 60)
    return (
        f"SYNTHETIC REPORT\nPATIENT: {person['patient_name']}  MRN: {person['patient_id']}  DATE: {day:%m/%d/%Y}\n"
        f"{body}\nSigned by Dr {radiologist} on {day:%d %B %Y} 14:{minute}"
    )


def _body(random: Random, truth: dict[str, bool], vague: dict[str, bool], diagnosis: str) -> str:
    sentences = _finding_sentences(random, truth, vague)
    side = random.choice(("left", "right"))
    place = f"{side} {_pick(random, LOBES)}"
    complaint = _pick(random, HISTORY)
    question = _sentence(random, QUESTIONS, random.choice(list(FINDINGS)))
    favoured = diagnosis if random.random() < RIGHT_OPINION else random.choice(list(DIAGNOSES))
    rejected = random.choice([name for name in DIAGNOSES if name != favoured])
    rejected_term = _pick(random, DIAGNOSES[rejected])
    opinion = _pick(random, OPINIONS)
    findings = " ".join(_mistyped(random, word) for word in " ".join(sentences).split())
    centimetres = random.randrange(8, 65) / 10
    favoured_term = _pick(random, DIAGNOSES[favoured])
    return (
        f"HISTORY: {complaint} {question}\nTECHNIQUE: MRI of the brain with and without contrast.\n"
        f"FINDINGS: A {centimetres} cm {place} lesion. {findings}\n"
        f"IMPRESSION: {place.capitalize()} mass, {opinion.format(favoured_term, rejected_term)}"
    )


def _finding_sentences(random: Random, truth: dict[str, bool], vague: dict[str, bool]) -> list[str]:
    sentences = random.sample(ROUTINE.split("|"), 3)
    for name, present in truth.items():
        if vague[name]:
            if random.random() < HEDGED_IF_VAGUE:
                sentences.append(_sentence(random, HEDGED, name))
        elif present:
            sentences.append(_sentence(random, PRESENT, name))
        elif random.random() < DENIED_IF_ABSENT:
            sentences.append(_sentence(random, ABSENT, name))
    random.shuffle(sentences)
    return sentences


def _pick(random: Random, options: str) -> str:
    """One of the options parted by "|". As with real words, the chance of each falls with its rank."""
    choices = options.split("|")
    weights = [1 / rank for rank in range(1, len(choices) + 1)]
    return random.choices(choices, weights)[0]


def _sentence(random: Random, templates: str, finding: str) -> str:
    template = _pick(random, templates)
    sentence = template.format(_pick(random, FINDINGS[finding].terms))
    return sentence[0].upper() + sentence[1:]


def _mistyped(random: Random, word: str) -> str:
    if len(word) < SHORTEST_MISTYPED or random.random() > MISTYPED:
        return word
    at = random.randrange(1, len(word) - 3)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def synthetic_cases(count: int = 600, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Invent procedures with the outcome `complication`, and the items used in them.

    The risk rises with age, an open approach, smoking, the number of clips and the code K10, and with nothing else.

    Parameters
    ----------
    count : int, default 600
        The number of cases. About one patient in nine has two.
    seed : int, default 0
        The same seed gives the same data.

    Returns
    -------
    cases : pandas.DataFrame
        `case_id`, `patient_id`, `age`, `minutes` (missing in about a tenth), `approach`, `smoker`, `codes` (parted by
        semicolons) and `complication` (0 or 1).
    items : pandas.DataFrame
        `case_id` and `item`, with a row for each item used.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> cases, items = nt.synthetic_cases(100)
    >>> cases.shape
    (100, 8)
    >>> sorted(items["item"].unique())
    ['clip', 'needle', 'snare', 'stent']
    """
    random = Random(seed)
    cases = []
    items = []
    for number in range(count):
        case_id = f"SYN-{number:05d}"
        age = round(random.gauss(60, 12))
        minutes = round(random.lognormvariate(4, 0.4))
        approach = random.choices(("endoscopic", "open", "robotic"), weights=(5, 3, 2))[0]
        smoker = random.random() < 0.3
        codes = random.sample([f"K{code}" for code in range(10, 22)], 2)
        clips = random.choice((0, 0, 1, 2, 4))
        was_timed = random.random() < 0.9
        complication = random.random() < _risk(age, approach, smoker, clips, codes)
        cases.append(
            {
                "case_id": case_id,
                "patient_id": f"P{number * 9 // 10:05d}",  # nine patients to ten cases
                "age": age,
                "minutes": minutes if was_timed else None,
                "approach": approach,
                "smoker": "yes" if smoker else "no",
                "codes": ";".join(codes),
                "complication": int(complication),
            }
        )
        used = ["clip"] * clips + random.sample(("snare", "stent", "needle"), 1)
        items += [{"case_id": case_id, "item": item} for item in used]
    return pd.DataFrame(cases), pd.DataFrame(items)


def _risk(age: int, approach: str, smoker: bool, clips: int, codes: list[str]) -> float:
    """The true model, which is logistic."""
    terms = [
        0.05 * (age - 60),
        1.2 if approach == "open" else 0.0,
        1.0 if smoker else 0.0,
        0.3 * clips,
        1.0 if "K10" in codes else 0.0,
    ]
    intercept = -2.8
    odds = exp(intercept + sum(terms))
    return odds / (1 + odds)
