"""The review rule's arithmetic, on answers that are written out."""

import numpy as np
import pytest

from nlp_toolkit.features.mentions import names_of
from nlp_toolkit.models.review import REASON_NAMES, Answers, Reason, ReviewRule
from nlp_toolkit.text.corpus import build_corpus
from nlp_toolkit.text.language import load_rules

RULES = load_rules("en")
NAMES = [[], names_of(["edema"], RULES)]
SHARES = [0.9, 0.1]


def all_no(risks, reasons=None):
    risks = np.asarray(risks)
    reasons = np.zeros(len(risks), np.int8) if reasons is None else np.array(reasons, np.int8)
    return Answers(np.arange(len(risks)), np.column_stack([1 - risks, risks]), np.zeros(len(risks), int), reasons)


def test_the_gravest_reason_is_the_one_given():
    cases = [
        ("No edema.", Reason.NONE, ""),
        ("No edema.", Reason.UNSURE, "unsure"),
        ("There is edema.", Reason.UNSURE, "conflicting"),
        ("There is edema.", Reason.NONE, ""),  # a wording that this rule does not flag by itself
        ("Possible edema.", Reason.NONE, "hedged"),
        ("Possible edema.", Reason.UNLIKE_TRAINING, "unlike training"),
        ("", Reason.EMPTY, "empty"),
    ]
    texts, before, after = zip(*cases, strict=True)
    rule = ReviewRule(NAMES, ["hedged"], None)
    answers = rule.apply(SHARES, build_corpus(list(texts), RULES), all_no([0.01] * len(cases), before))
    assert REASON_NAMES[answers.reason].tolist() == list(after)


@pytest.mark.parametrize(
    ("reports", "reserved", "flagged"),
    [
        (1000, 0, 41),  # 4.8% less one standard error of 0.68%
        (1000, 0.01, 31),
        (1000, 0.04, 14),  # the likeliest misses, whatever else is flagged
        (100, 0, 2),  # 2.5%, however few reports there are
    ],
)
def test_the_share_flagged_stays_a_margin_under_the_limit(reports, reserved, flagged):
    corpus = build_corpus(["No edema."] * reports, RULES)
    answers = all_no(np.linspace(0.01, 0.3, reports))
    rule = ReviewRule.fit(NAMES, SHARES, corpus, answers, np.zeros(reports, int), reserved)
    review = rule.apply(SHARES, corpus, answers).review
    assert np.flatnonzero(review).tolist() == list(range(reports - flagged, reports))


@pytest.mark.parametrize(
    ("truth_of_hedged", "is_flagged"),
    [
        ([0], True),  # rare
        ([0] * 20, False),
        ([1] * 5 + [0] * 15, True),  # often wrong
        ([1] * 4 + [0] * 16, False),
        ([-1] * 20, False),  # a report with no label is not an error
    ],
)
def test_a_wording_is_flagged_if_it_is_rare_or_often_wrong(truth_of_hedged, is_flagged):
    plain = 100 - len(truth_of_hedged)
    corpus = build_corpus(["Possible edema."] * len(truth_of_hedged) + ["No edema."] * plain, RULES)
    truth = np.array(truth_of_hedged + [0] * plain)
    rule = ReviewRule.fit(NAMES, SHARES, corpus, all_no([0.001] * 100), truth, reserved=0)
    assert ("hedged" in rule.wordings) == is_flagged
