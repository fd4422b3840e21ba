"""A rising curve of straight pieces and a few jumps, through win rates.

Real prices bunch on floors: one iPinYou price in eight is exactly 70. Isotonic regression rounds
such a jump off, just where it pays to bid.
"""

import numpy as np
from scipy.optimize import nnls

from bidexp.interfaces import Array

_MOST_JUMPS = 12
#: A jump must lower the weighted squares by this much, as one of hundreds of candidates. At an
#: amount with one significant digit, which is likelier and rarer, it needs less.
_THRESHOLD, _AT_ROUND_AMOUNT = 18.0, 6.0


class JumpCurve:
    def __init__(self, grid: Array, rate: Array, bids: Array) -> None:
        """Chooses its pieces and jumps. `rate` [price] is the share of `bids` [price] that won."""
        pieces = int(np.clip(bids.sum() ** (1 / 3) / 2, 2, 40))
        shares = np.linspace(0, 1, pieces + 1)
        knots = np.unique(np.quantile(grid, shares, weights=bids, method="inverted_cdf"))
        ramps = ((grid[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1)
        self._basis = np.column_stack([np.ones(len(grid)), ramps])  # [price, piece or jump]
        self._variance = np.full(len(grid), 0.25)
        smooth = self.fit(rate, bids)
        self._variance = np.maximum(smooth * (1 - smooth), 0.01)

        root = np.sqrt(bids / self._variance)
        steps = np.tri(len(grid))
        is_round = np.array([float(f"{amount:.1g}") == amount for amount in grid])
        threshold = np.where(is_round, _AT_ROUND_AMOUNT, _THRESHOLD)
        for _ in range(_MOST_JUMPS):
            spanned = np.linalg.qr(self._basis * root[:, None]).Q
            candidates = steps * root[:, None]
            candidates -= spanned @ (spanned.T @ candidates)
            sizes = np.maximum(np.square(candidates).sum(axis=0), 1e-6)
            gains = np.maximum((rate * root) @ candidates, 0) ** 2 / sizes - threshold
            if gains.max() < 0:
                break
            self._basis = np.column_stack([self._basis, steps[:, gains.argmax()]])

    def fit(self, rate: Array, bids: Array) -> Array:
        """[price] by weighted least squares, in which no piece falls."""
        root = np.sqrt(bids / self._variance)
        rises, _ = nnls(self._basis * root[:, None], rate * root)
        return np.asarray(np.minimum(self._basis @ rises, 1))
