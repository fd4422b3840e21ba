"""The state-space reduction: fewer rewards and fewer plays, at a loss of at most ε."""

import math

import numpy as np

from bidexp.interfaces import Array
from bidexp.keywords.arms import Arm


def coarsen(arm: Arm, epsilon: float) -> tuple[Arm, Array]:
    """The arm with rewards rounded down to multiples of ε/2, and each outcome's new number."""
    step = epsilon / 2
    multiples = np.floor(np.array(arm.rewards) / step + 1e-9)
    levels, merged = np.unique(multiples, return_inverse=True)
    prior = np.bincount(merged, arm.prior)
    return Arm(tuple((levels * step).tolist()), tuple(prior.tolist()), arm.cost), merged


def most_plays(arms: int, epsilon: float, spread: float = 1.0) -> int:
    """Plays of an arm after which more gain at most ε/2, if rewards lie within `spread`."""
    return math.ceil(8 * math.log(arms + 1) * (spread / epsilon) ** 2)
