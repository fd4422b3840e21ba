"""A sweep's axes as Optuna's distributions."""

import json
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from bidexp.config.keys import Config, identity

from .axes import Axis


def distribution(axis: Axis) -> BaseDistribution:
    if axis.interval is None and not axis.step:
        return CategoricalDistribution([encoded(value) for value in axis.values])
    low, high = axis.ends
    whole = isinstance(low, int) and isinstance(high, int)
    if axis.log:
        # Optuna has no steps on a log scale, so `suggest` rounds to the range's values.
        exact = whole and axis.step in (None, 1)
        return (IntDistribution if exact else FloatDistribution)(low, high, log=True)
    if whole:
        return IntDistribution(low, high, step=int(axis.step or 1))
    return FloatDistribution(low, high, step=axis.step)


def suggest(trial: optuna.Trial, name: str, axis: Axis) -> Any:
    """The sampler's value for one key, as the config takes it."""
    values = distribution(axis)
    if isinstance(values, CategoricalDistribution):
        choice = trial.suggest_categorical(name, values.choices)
        return axis.values[list(map(identity, values.choices)).index(identity(choice))]
    if isinstance(values, IntDistribution):
        return trial.suggest_int(name, values.low, values.high, step=values.step, log=values.log)
    assert isinstance(values, FloatDistribution)
    drawn = trial.suggest_float(name, values.low, values.high, step=values.step, log=values.log)
    return min(axis.values, key=lambda value: abs(value - drawn)) if axis.step else drawn


def encoded(value: Any) -> Any:
    """Optuna's parameters are plain scalars."""
    return json.dumps(value) if isinstance(value, list | dict) else value


def grid_distributions(cells: Sequence[Config]) -> dict[str, BaseDistribution]:
    """In a grid, each key is a choice among the values that it takes anywhere."""
    choices: dict[str, dict[str, Any]] = {}
    for cell in cells:
        for key, value in cell.items():
            choices.setdefault(key, {})[identity(value)] = encoded(value)
    return {key: CategoricalDistribution(list(seen.values())) for key, seen in choices.items()}
