"""The Gittins index, and the ratio index of Goel, Khanna and Null (2009)."""

import math

from bidexp.keywords.arms import Arm
from bidexp.keywords.lattice import best_plan


def gittins_index(arm: Arm, discount: float, horizons: float = 20) -> float:
    """The sure reward per play that is as good as the arm, under a discount."""
    return _break_even(arm, gittins_depth(discount, horizons), discount, fee_share=0.0)


def gittins_depth(discount: float, horizons: float) -> int:
    """The depth beyond which the future weighs less than exp(−horizons)."""
    return math.ceil(horizons / -math.log(discount)) if discount > 0 else 0


def ratio_index(arm: Arm, horizon: float) -> float:
    """The most profit per unit of (probability of choosing + plays / horizon)."""
    depth = ratio_depth(horizon)
    return _break_even(arm, depth, 1.0, 1 / horizon) if depth else arm.mean


def ratio_depth(horizon: float) -> int:
    return int(horizon * (1 + 1e-10))


def _break_even(arm: Arm, depth: int, discount: float, fee_share: float) -> float:
    """The least price at which the arm is worth nothing.

    Its worth is convex and piecewise linear in the price, so Newton's method ends exactly.
    """
    price = arm.mean
    tolerance = 1e-14 * (arm.rewards[-1] - arm.rewards[0])
    if fee_share:
        price = max(price, 0.0)  # a negative fee would pay for playing
    while (plan := best_plan(arm, depth, price, price * fee_share, discount)).value > tolerance:
        if (raised := price + plan.value / (plan.chosen + plan.plays * fee_share)) == price:
            break
        price = raised
    return price
