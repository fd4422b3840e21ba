"""Screening to the best on common random numbers (Nelson, Swann, Goldsman and Song, 2001).

A cell is marked worse if another beats it in a paired, one-sided t test at the level 5% / (cells
− 1). The true best faces cells − 1 such tests, so it survives at least 95% of the time, however
the apparent best was picked. That is exact for normal differences.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from bidexp.analysis.intervals import Sample
from bidexp.interfaces import Array

Verdict = Literal["best", "tied", "worse", ""]

_ERROR = 0.05
#: Only this many of the leading cells may rule another out. Fewer tests keep the guarantee.
_LEADERS = 20
#: A gap this small, as a share of the figures, is rounding.
_ROUNDING = 1e-9
#: The chance of separating two cells that `draws_to_separate` plans for.
_POWER = 0.8


def screen(samples: Sequence[Sample], sign: int) -> list[Verdict]:
    """The verdict on each cell, given best first. Times `sign`, less is better."""
    if len(samples) < 2 or not all(sample.sources for sample in samples):
        return [""] * len(samples)
    tail = _ERROR / (len(samples) - 1)
    verdicts: list[Verdict] = ["best"]
    for rank, sample in enumerate(samples[1:], 1):
        leaders = samples[: min(rank, _LEADERS)]
        beaten = any(_beats(leader, sample, sign, tail) for leader in leaders)
        verdicts.append("worse" if beaten else "tied")
    return verdicts


def draws_to_separate(leader: Sample, other: Sample, cells: int) -> float:
    """About how many repeats or blocks would rule `other` out, if the gap is as it seems."""
    gap = other - leader
    size = abs(float(gap.mean))
    if size <= _rounding(leader, other):
        return np.inf
    draws = len(gap.sources[0])
    spread = float(gap.error()[0]) * np.sqrt(draws)
    candidates = np.unique(np.geomspace(draws + 1, 1e7, 400).astype(int))
    freedom = candidates - 1
    level = 1 - _ERROR / (cells - 1)
    quantiles = stdtrit(freedom, level) + stdtrit(freedom, _POWER)
    enough = candidates[size > quantiles * spread / np.sqrt(candidates)]
    return float(enough[0]) if len(enough) else np.inf


def _beats(leader: Sample, other: Sample, sign: int, tail: float) -> bool:
    gap = other - leader
    error, freedom = gap.error()
    quantile = stdtrit(freedom, 1 - tail)
    # A leader that now and then does very badly looks too good in most samples. Its skew
    # raises the bar by the Cornish-Fisher term (Johnson, 1978), and never lowers it.
    draws = sign * gap.sources[0]
    adverse_skew = max(-_skewness(draws), 0)
    per_skew = (2 * quantile**2 + 1) / (6 * np.sqrt(len(draws)))
    quantile += adverse_skew * per_skew
    return bool(sign * gap.mean > quantile * error + _rounding(leader, other))


def _skewness(draws: Array) -> float:
    centred = draws - draws.mean()
    spread = draws.std(ddof=1)
    count = len(draws)
    if count < 3 or spread == 0:
        return 0.0
    cubes = ((centred / spread) ** 3).sum()
    return float(cubes * count / ((count - 1) * (count - 2)))


def _rounding(first: Sample, second: Sample) -> float:
    return _ROUNDING * max(abs(float(first.mean)), abs(float(second.mean)))
