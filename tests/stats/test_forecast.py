import numpy as np
import pytest
from scipy import stats

from nlp_toolkit.stats.forecast import forecast

SIZES = np.array([25, 50, 100, 200])


def curve(size):
    return 0.98 - 2 * size**-0.8


def predicted(ahead, patients, noise=(-0.002, 0, 0.002)):
    return forecast(SIZES, [curve(size) + np.array(noise) for size in SIZES], np.array([ahead]), np.array(patients))[
        :, 0
    ]


def log_width(figures):
    """The standard deviation of log(1 - AUC) that an interval implies."""
    _, low, high = figures
    return np.log((1 - low) / (1 - high)) / 3.92


def test_a_power_law_is_recovered():
    estimate, low, high = predicted(800, [200, 400])
    assert low < curve(800) < high
    assert estimate == pytest.approx(curve(800), abs=0.005)


@pytest.mark.parametrize("patients", [[300, 40], [40, 60, 200]])
def test_the_test_set_adds_hanley_and_mcneils_error(patients):
    auc = curve(200)
    variances = []
    for positives in patients if len(patients) > 2 else [min(patients)]:
        negatives = sum(patients) - positives
        q1 = auc / (2 - auc)
        q2 = 2 * auc**2 / (1 + auc)
        spread = auc * (1 - auc) + (positives - 1) * (q1 - auc**2) + (negatives - 1) * (q2 - auc**2)
        variances.append(spread / (positives * negatives))
    error = np.sqrt(sum(variances)) / len(variances) / (1 - auc)
    without = log_width(predicted(200, [10**8, 10**8]))
    assert log_width(predicted(200, patients)) == pytest.approx(np.hypot(without, error), rel=0.04)


def test_the_interval_widens_with_distance_and_with_noise():
    plenty = [10**8, 10**8]
    near = log_width(predicted(200, plenty))
    assert 0.08 < near < 0.12  # a little under the misfit allowed at one point, as the others help
    assert log_width(predicted(1600, plenty)) > np.hypot(near, 3 * 0.12)
    assert log_width(predicted(200, plenty, (-0.03, 0, 0.03))) > 1.5 * near
    assert log_width(predicted(200, plenty, (0,))) > 1.5 * near


def test_a_flat_curve_promises_little():
    flat = [0.8 + np.array([-0.002, 0, 0.002])] * 4
    assert forecast(SIZES, flat, np.array([3200]), np.array([200, 400]))[0, 0] == pytest.approx(0.8, abs=0.03)


def test_the_forecast_equals_the_posterior_on_a_grid():
    error = 1 - curve(SIZES)
    variance = (0.002 / np.sqrt(3) / error) ** 2 + 0.12**2 * 200 / SIZES
    steps = (np.arange(40) + 0.5) / 40
    floor, rate, last = np.meshgrid(
        steps * error[-1],
        stats.lognorm(0.5, scale=0.8).ppf(steps),
        stats.lognorm(2 * np.sqrt(variance[-1]), scale=error[-1]).ppf(steps),
    )

    def errors_at(size):
        return (floor + (last - floor).clip(0) * (200 / size) ** rate).ravel()

    fits = [
        stats.norm.pdf(np.log(errors_at(size)), np.log(own), spread)
        for size, own, spread in zip(SIZES, error, np.sqrt(variance), strict=True)
    ]
    posterior = np.prod(fits, axis=0) / np.prod(fits, axis=0).sum()
    estimate, low, high = predicted(800, [10**8, 10**8])
    assert posterior @ (errors_at(800) < 1 - estimate) == pytest.approx(0.5, abs=0.02)
    below = [posterior @ stats.norm.cdf(np.log((1 - limit) / errors_at(800)), scale=2 * 0.12) for limit in (low, high)]
    assert below == pytest.approx([0.975, 0.025], abs=0.005)
