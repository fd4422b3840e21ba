"""Vowpal Wabbit's SquareCB (Foster and Rakhlin, 2020) on actions' features, for one repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from bidexp.interfaces import Array, Component, Estimate, InputError
from bidexp.settings import Count, NonNegative, Positive, settings

#: Actions that are kept in parsed form.
_MOST_PARSED = 10_000


@dataclass(frozen=True)
class EstimateWithChances(Estimate):
    chances: Array  # [repeat, auction, ad] with which the bandit would play each ad


@settings
class SquareCbSettings(Component):
    """What the allocator and the bidder share."""

    gamma: Positive
    lr: Positive
    power_t: NonNegative
    interval: Count

    scaled = True
    warm_starts = True

    def __post_init__(self) -> None:
        if find_spec("vowpalwabbit") is None:
            raise InputError("method=vw needs Vowpal Wabbit: pip install 'bidexp[vowpalwabbit]'")

    @property
    def period(self) -> int:
        return self.interval


def namespace(name: str, rows: Array) -> list[str]:
    """Each row of numbers, [row, feature], in Vowpal Wabbit's text format."""
    template = f"|{name} " + " ".join(f"{number}:%.5g" for number in range(rows.shape[1]))
    return [template % tuple(row) for row in rows.tolist()]


def drawn(chances: Array, uniform: Array) -> Array:
    """An action for each of the distributions [..., action], from a uniform number [...]."""
    below = chances.cumsum(axis=-1)[..., :-1] <= uniform[..., None] * chances.sum(-1, keepdims=True)
    return np.asarray(below.sum(axis=-1))


class SquareCb:
    """Contexts are in the namespace `c`, and actions in `a`. It also learns their products."""

    def __init__(self, gamma: float, lr: float, power_t: float, logistic: bool = False) -> None:
        import vowpalwabbit

        options = f"--cb_explore_adf --squarecb --gamma_scale {gamma} --gamma_exponent 0.5"
        options += f" --quadratic ca --learning_rate {lr} --power_t {power_t} --quiet"
        options += " --loss_function logistic" * logistic
        self._workspace = vowpalwabbit.Workspace(options)
        # Left out, these are looked up again for every example.
        self._parse = partial(
            vowpalwabbit.Example, self._workspace, labelType=self._workspace.get_label_type()
        )
        self._prediction = self._workspace.get_prediction_type()
        self._parsed: dict[str, Any] = {}
        self._lessons: list[tuple[str, str]] = []

    def chances(self, context: str, actions: Sequence[str]) -> list[float]:
        """Of playing each action."""
        shared = self._parse(f"shared {context}")
        chances: list[float] = self._workspace.predict(
            [shared, *self._examples(actions)], self._prediction
        )
        return chances

    def costs(self, actions: Sequence[str]) -> list[float]:
        """What the last call of `chances` expected of each action; a logit if `logistic`."""
        return [example.get_partial_prediction() for example in self._examples(actions)]

    def note(self, context: str, action: str, cost: float) -> None:
        # SquareCB regresses on the played action alone, and does not weigh by its chance.
        self._lessons.append((f"shared {context}", f"0:{cost:.6g}:1 {action}"))

    def learn(self) -> None:
        """From all that has been noted, in order."""
        for context, played in self._lessons:
            self._workspace.learn([self._parse(context), self._parse(played)])
        self._lessons = []
        if len(self._parsed) > _MOST_PARSED:
            self._parsed = {}

    def _examples(self, actions: Sequence[str]) -> list[Any]:
        """Parsing takes longer than predicting, and the same actions keep coming."""
        for action in actions:
            if action not in self._parsed:
                self._parsed[action] = self._parse(action)
        return [self._parsed[action] for action in actions]
