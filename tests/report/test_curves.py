import numpy as np
import pytest

from nlp_toolkit.report.curves import precision_recall_points, roc_points

TRUTH = np.array([False, True, True, False])
SCORE = np.array([0.9, 0.6, 0.3, 0.3])


def test_tied_scores_make_one_point():
    false_alarms, sensitivity = roc_points(TRUTH, SCORE)
    assert false_alarms.tolist() == [0, 0.5, 0.5, 1]
    assert sensitivity.tolist() == [0, 0, 0.5, 1]


def test_precision_does_not_start_at_one_when_the_top_score_is_wrong():
    recall, precision = precision_recall_points(TRUTH, SCORE)
    assert recall.tolist() == [0, 0, 0.5, 1]
    assert precision.tolist() == [0, 0, 0.5, 0.5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("only", [False, True])
def test_one_class_alone_can_be_drawn(only):
    truth = np.full(len(SCORE), only)
    assert np.isfinite(roc_points(truth, SCORE)).all()
    assert np.isfinite(precision_recall_points(truth, SCORE)).all()
