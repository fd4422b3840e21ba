"""Sorts a log's auctions into strata of like price, by gradient boosting on their contexts."""

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from bidexp.fitting.bids import PriceEvidence
from bidexp.interfaces import Array
from bidexp.tables.contexts import Contexts

_MOST_STRATA = 32
#: The fewest bids in a stratum. A win or a loss says less than a price does.
_LEAST_ROWS = {"all": 600, "won": 1200, "none": 2400}
_MOST_TRAINING_ROWS = 150_000
#: The trees take this many levels in a column, so a category is spread over up to four.
_LEVELS, _MOST_COLUMNS = 254, 4


def stratify(contexts: Contexts, evidence: PriceEvidence, fitted: Array) -> Array:
    """Each row's stratum, from the cheapest to the dearest, learned from the rows `fitted`.

    No row's own price has a say in its stratum, or the strata would look sharper than they are.
    """
    rows = len(evidence.won)
    informative = fitted[evidence.bid[fitted] > 0]
    least = _LEAST_ROWS[evidence.known]
    count = min(len(informative) // least, _MOST_STRATA)
    inputs, categorical = _inputs(contexts)
    if count < 2 or not inputs.shape[1]:
        return np.zeros(rows, np.int64)
    rng = np.random.default_rng(0)
    first_half = rng.random(rows) < 0.5
    quantile = np.zeros(rows)
    for half in (first_half, ~first_half):
        training = rng.permutation(informative[~half[informative]])[:_MOST_TRAINING_ROWS]
        score = _score(inputs, categorical, evidence, training, half, rng)
        quantile[half] = (rankdata(score) - 0.5) / len(score)
    stratum = (quantile * count).astype(np.int64)
    return _merged(np.bincount(stratum[informative], minlength=count), least // 2)[stratum]


def _inputs(contexts: Contexts) -> tuple[Array, Array]:
    """[row, input], and which inputs are categorical."""
    columns = list(contexts.numbers.T)
    numeric = len(columns)
    for codes in contexts.codes.T:
        by_frequency = np.argsort(-np.bincount(codes), kind="stable").argsort()[codes]
        column, level = np.divmod(by_frequency, _LEVELS)
        for number in range(min(column.max() + 1, _MOST_COLUMNS)):
            columns.append(np.where(column == number, level, _LEVELS).astype(np.float32))
    inputs = np.column_stack(columns) if columns else contexts.numbers
    return inputs, np.arange(len(columns)) >= numeric


def _score(
    inputs: Array,
    categorical: Array,
    evidence: PriceEvidence,
    training: Array,
    scored: Array,
    rng: np.random.Generator,
) -> Array:
    """[scored row] a number that rises with the price."""
    options = {"max_iter": 100, "learning_rate": 0.15, "early_stopping": True, "random_state": 0}
    price = evidence.price[training]
    if evidence.known == "all":
        trees = HistGradientBoostingRegressor(categorical_features=categorical, **options)
        trees.fit(inputs[training], rankdata(price) / len(price))
        return np.asarray(trees.predict(inputs[scored]))

    bid = evidence.bid[training]
    won = evidence.won[training]
    if evidence.known == "won" and won.any():
        # Any lower bid's outcome is known too, and says more where the owner nearly always won.
        bid = np.minimum(bid, rng.choice(np.where(won, price, bid), len(bid)))
        won = price <= bid
    if min(won.sum(), (~won).sum()) < 20:
        return np.zeros(scored.sum())
    width = inputs.shape[1]
    trees = HistGradientBoostingClassifier(
        categorical_features=np.append(categorical, False),
        monotonic_cst=[0] * width + [1],
        interaction_cst=[list(range(width)), [width]],  # so that any one bid ranks the contexts
        **options,
    )
    trees.fit(np.column_stack([inputs[training], bid]), won)
    one_bid = np.zeros((scored.sum(), 1), np.float32)
    return np.asarray(-trees.decision_function(np.hstack([inputs[scored], one_bid])))


def _merged(sizes: Array, least: int) -> Array:
    """New numbers for the strata, under which a small one joins its neighbour."""
    numbers = np.zeros(len(sizes), np.int64)
    number = 0
    filled = 0
    for stratum, size in enumerate(sizes):
        if filled >= least and sizes[stratum:].sum() >= least:
            number += 1
            filled = 0
        numbers[stratum] = number
        filled += size
    return numbers
