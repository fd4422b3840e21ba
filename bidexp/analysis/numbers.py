"""Figures and lists as text."""

from collections.abc import Sequence

import numpy as np

from bidexp.analysis.intervals import Interval


def number(value: float, like: float | None = None) -> str:
    """About four significant digits of `like`, and never fewer than the whole part."""
    if not np.isfinite(value):
        return ""
    size = abs(value if like is None else like)
    decimals = 0
    if 1e-9 < size < 1e3:
        decimals = min(3 - int(np.floor(np.log10(size))), 8)
    return f"{round(value, decimals) + 0.0:,.{decimals}f}"


def figure(interval: Interval, like: float | None = None) -> str:
    """`mean ± half`, or the two ends where a bound has cut one off."""
    if not interval.known:
        return number(interval.mean, like)
    below = interval.mean - interval.low
    above = interval.high - interval.mean
    like = like or max(abs(interval.mean), above, below)
    if np.isclose(below, above, atol=1e-4 * like):
        return f"{number(interval.mean, like)} ± {number(above, like)}"
    ends = f"{number(interval.low, like)} to {number(interval.high, like)}"
    return f"{number(interval.mean, like)} ({ends})"


def rounded_up(count: float) -> int:
    """To two significant digits, for a figure that is only rough."""
    unit = 10 ** max(int(np.log10(count)) - 1, 0)
    return int(np.ceil(count / unit) * unit)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`, or the first few and how many more there are."""
    shown = list(names)
    if len(names) > most:
        shown[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def quoted(keyword: str) -> str:
    """Its own quotes or brackets are its match type, so others are needed around it."""
    return f"“{keyword}”"
