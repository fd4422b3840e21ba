import numpy as np
import pytest
from bidexp.launchers.worker import project
from scipy import stats

from bidexp.analysis.intervals import against, half_width


def test_the_interval_is_students():
    samples = np.array([3.0, 5, 4, 9, 1])
    low, high = stats.ttest_1samp(samples, 0).confidence_interval()
    assert half_width(samples) == pytest.approx((high - low) / 2)
    assert np.isnan(half_width(samples[:1]))


def test_paired_intervals_hold_together_and_ignore_what_worlds_share():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        means, halves = against(rng.normal(size=(5, 48)) + 100 * rng.normal(size=(5, 1)), 0)
        covered.append((abs(means) <= halves).all())
        assert halves.max() < 30
    assert 0.94 <= np.mean(covered) < 0.99


def test_a_projection_extends_the_recent_pace():
    assert project([2.0, 4, 6, 8], points=10) == 20
    assert project([50.0, 52, 53, 54], points=10) == 60
