"""A price as the soft maximum of learned linear functions of the context.

The highest rival bid is a maximum over rivals and their ads, whose creases fixed features miss.

    logit of winning = slope × (log bid − level − soft maximum of the pieces)
"""

import numpy as np
from scipy.special import expit

from bidexp.interfaces import Array

PIECES = 24
_SHARPNESS = 16.0
#: The precision of the prior on the pieces' weights.
_DECAY = 15.0
#: Evaluations of the loss in one fit, which starts from the one before.
_EVALUATIONS = 30
#: An outcome that was predicted with a logit above this has nothing left to teach.
_SURE = 7.0
#: The level and the log of the slope move every row, so the optimiser sees them stretched.
_STRETCH = np.array([5.0, 2.0])
_MOST_LOG_SLOPE = 5.0
#: If so many rows leave the slope below this, noise hides any crease, and it gives up.
_ENOUGH_ROWS, _LEAST_SLOPE = 3000, 2.5
#: It is fitted to at most this many of the latest rows.
_MOST_ROWS = 30_000


class SoftMaximum:
    def __init__(self, noise: Array) -> None:
        """`noise` is standard normal, [context then bias, piece]."""
        self._pieces = 0.2 * noise / np.sqrt(len(noise))
        self._level = 0.0
        self._log_slope = np.log(4.0)
        self._usual: float | None = None
        self._given_up = False

    def __call__(self, context: Array) -> Array:
        """[row] the log of the price, less its usual one. It is zero without a fit."""
        if self._usual is None:
            return np.zeros(len(context), np.float32)
        maximum, _ = _soft_maximum(self._pieces, context.T)
        return maximum - np.float32(self._usual)

    def fit(self, context: Array, log_bid: Array, won: Array) -> None:
        """To all rows so far: contexts [row, context], and the others [row]."""
        from scipy.optimize import minimize  # slow to import

        if self._given_up:
            return
        enough = len(won) >= _ENOUGH_ROWS
        context, log_bid, won = (column[-_MOST_ROWS:] for column in (context, log_bid, won))
        recent = context[-1000:]
        if self._usual is not None:
            margin = log_bid - self._level - self._usual - self(context)
            open_ = np.exp(self._log_slope) * margin * (2 * won - 1) < _SURE
            context, log_bid, won = context[open_], log_bid[open_], won[open_]
        start = np.append(self._pieces, _STRETCH * [self._level, self._log_slope])
        rows = np.ascontiguousarray(context.T), log_bid, won
        options = {"maxfun": _EVALUATIONS}
        found = minimize(_loss, start, rows, jac=True, method="L-BFGS-B", options=options)
        self._pieces, self._level, self._log_slope = _unpacked(found.x)
        self._usual = float(np.median(_soft_maximum(self._pieces, recent.T)[0]))
        if enough and self._log_slope < np.log(_LEAST_SLOPE):
            self._given_up = True
            self._usual = None


def _unpacked(parameters: Array) -> tuple[Array, float, float]:
    level, log_slope = parameters[-2:] / _STRETCH
    return parameters[:-2].reshape(-1, PIECES), float(level), min(log_slope, _MOST_LOG_SLOPE)


def _loss(parameters: Array, columns: Array, log_bid: Array, won: Array) -> tuple[float, Array]:
    """The negative log-posterior and its gradient. `columns` is [context, row]."""
    pieces, level, log_slope = _unpacked(parameters)
    slope = float(np.exp(log_slope))
    maximum, shares = _soft_maximum(pieces, columns)
    logits = slope * (log_bid - level - maximum)
    wrong = logits * (1 - 2 * won)
    cross_entropy = np.maximum(wrong, 0) + np.log1p(np.exp(-abs(wrong)))
    loss = cross_entropy.sum(dtype=float) + _DECAY * np.square(pieces).sum() / 2

    errors = expit(logits) - won
    shares *= -slope * errors
    by_piece = np.vstack([columns @ shares.T, shares.sum(axis=1)]) + _DECAY * pieces
    shared = np.array([-slope * errors.sum(), errors @ logits])
    return loss, np.append(by_piece, shared / _STRETCH)


def _soft_maximum(pieces: Array, columns: Array) -> tuple[Array, Array]:
    """[row], and each piece's share in it, [piece, row]."""
    sharp = (_SHARPNESS * pieces).astype(np.float32)
    terms = sharp[:-1].T @ columns
    terms += sharp[-1:].T
    top = terms.max(axis=0)
    terms -= top
    np.exp(np.maximum(terms, -40, out=terms), out=terms)  # denormal numbers are slow
    total = terms.sum(axis=0)
    terms /= total
    return (top + np.log(total)) / _SHARPNESS, terms
