"""The likelihood of logistic regression, for labels that may have yet to arrive."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bidexp.interfaces import Array

#: The share of a pending row's information that counts already. It is on its way, so there is
#: less reason to explore there again.
_IN_FLIGHT = 0.6


class Rows(NamedTuple):
    inputs: Array  # [row, input]
    labels: Array  # [row]
    exposure: Array | None = None  # [row]
    weight: Array | None = None  # [row]

    def part(self, rows: slice) -> "Rows":
        return Rows._make(None if column is None else column[rows] for column in self)


def likelihood(logits: Array, rows: Rows) -> Array:
    """[3, row]: the loss, the log-likelihood's slope in the logit, and the information on it."""
    chances = expit(logits)
    if rows.exposure is None:
        losses = np.logaddexp(0, logits * (1 - 2 * rows.labels))
        return np.array([losses, rows.labels - chances, chances * (1 - chances)])
    seen = (chances * rows.exposure).clip(1e-30, 1 - 1e-6)
    losses = -np.log(np.where(rows.labels > 0, seen, 1 - seen))
    # Of the rows that show no conversion yet, the share that never will.
    final = np.maximum(1 - chances, 1e-6) / (1 - seen)
    information = (1 - chances) * ((1 - _IN_FLIGHT) * seen * final + _IN_FLIGHT * chances)
    return np.array([losses, (rows.labels - seen) * final, information])
