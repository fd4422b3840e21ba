"""A log's predicted rates, calibrated to its own conversions in hindsight."""

import numpy as np

from bidexp.interfaces import Array

#: Quantiles of the prediction. They crowd at the top, where bidders buy and predictions err.
_EDGES = np.concatenate([np.linspace(0, 0.95, 96)[1:], 1 - np.geomspace(0.04, 1e-4, 40)])
_PRICE_EDGES = np.linspace(0, 1, 17)[1:-1]
_QUANTILE_ROWS = 200_000
#: The prior standard deviation of the power of the price.
_POWER_STD = 0.3


def calibrated(predicted: Array, price: Array, converted: Array) -> Array:
    """[row] rates that rise with the prediction (isotonic regression), times a power of the price.

    Dear auctions convert more or less often than predicted, and a bidder selects on the price.
    """
    from scipy.optimize import isotonic_regression  # slow to import

    cell = _bins(predicted, _EDGES) * (len(_PRICE_EDGES) + 1) + _bins(price, _PRICE_EDGES)
    shape = len(_EDGES) + 1, len(_PRICE_EDGES) + 1

    def table(weights: Array | None) -> Array:
        return np.bincount(cell, weights, shape[0] * shape[1]).reshape(shape)

    rows = table(None)
    conversions = table(converted)
    mean_price = table(price).sum(axis=0) / np.maximum(rows.sum(axis=0), 1)
    log_price = np.log(mean_price + 0.01 * price.mean() + 1e-300)
    filled = rows.any(axis=1)
    level = np.zeros(len(rows))
    power = 0.0
    for _ in range(20):
        factor = np.exp(power * (log_price - log_price.max()))
        exposure = (rows @ factor)[filled]
        observed = conversions.sum(axis=1)[filled] / exposure
        level[filled] = isotonic_regression(observed, weights=exposure).x
        rates = level[:, None] * factor
        expected = (rows * rates).sum(axis=0)
        centred = log_price - np.average(log_price, weights=expected + 1e-300)
        gradient = (conversions.sum(axis=0) - expected) @ centred - power / _POWER_STD**2
        power += gradient / (expected @ centred**2 + 1 / _POWER_STD**2)
    return np.asarray(np.minimum(rates, 1).ravel()[cell])


def _bins(column: Array, quantiles: Array) -> Array:
    sample = column[:: 1 + len(column) // _QUANTILE_ROWS]
    return np.searchsorted(np.quantile(sample, quantiles), column)
