"""The first guess of a conversion rate, which learners start from and correct."""

from typing import Any

import numpy as np

from bidexp.interfaces import EVEN_ODDS, Array, Brief

LEAST_RATE = 1e-7
#: With this many conversions to expect, a run has half the evidence of an endless one.
_HALF_EVIDENCE = 150


def as_guess(rate: Any) -> Any:
    """Within the range of `Brief.typical_rate`."""
    return np.clip(rate, LEAST_RATE, EVEN_ODDS)


def evidence(brief: Brief) -> Array:
    """[repeat, 1] near 0 if the whole run can hold only a few conversions, and near 1 if many."""
    expected = brief.rows * brief.rate_scale * EVEN_ODDS
    return np.asarray(expected**2 / (expected**2 + _HALF_EVIDENCE**2))
