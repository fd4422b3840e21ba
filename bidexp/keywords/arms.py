"""The interfaces of budgeted learning: test arms within a budget, then commit to one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from bidexp.interfaces import Array, Market, Part

#: A policy's answer for a repeat that has finished testing.
STOP = -1
#: Scores this close, as a share of the rewards' range, tie. The lowest arm number then wins.
TIE = 1e-11


@dataclass(frozen=True)
class Arm:
    rewards: tuple[float, ...]  # rising
    prior: tuple[float, ...]  # the Dirichlet parameter of each reward
    cost: float

    @property
    def mean(self) -> float:
        return float(np.dot(self.rewards, self.prior) / sum(self.prior))


@dataclass(frozen=True)
class Instance:
    arms: Sequence[Arm]
    budget: float

    @cached_property
    def costs(self) -> Array:
        return np.array([arm.cost for arm in self.arms])

    @cached_property
    def kinds(self) -> list[Arm]:
        """The distinct arms. Identical ones share all computation."""
        return list(dict.fromkeys(self.arms))

    @cached_property
    def tie(self) -> float:
        """Scores that differ by less than this are equal."""
        largest = max(abs(reward) for arm in self.kinds for reward in arm.rewards)
        return TIE * largest

    @property
    def slack(self) -> float:
        """Lets three plays at 0.1 fit a budget of 0.3."""
        return 1e-10 * self.budget

    def depth(self, arm: Arm) -> int:
        """How often the whole budget can play an arm."""
        return int((self.budget + self.slack) / arm.cost)

    @cached_property
    def longest(self) -> int:
        return max(map(self.depth, self.kinds))


class Posteriors:
    """Numbers every posterior that an arm reaches, so that work on one is done once."""

    def __init__(self, arms: Sequence[Arm]) -> None:
        self.arms: list[Arm] = []
        self._numbers: dict[tuple[Arm, tuple[int, ...]], int] = {}
        self._origins: list[tuple[Arm, tuple[int, ...]]] = []
        width = max(len(arm.rewards) for arm in arms)
        self.mean: Array = np.zeros(0)  # [posterior], with spare room at the end like the others
        self.rewards: Array = np.zeros((0, width))  # [posterior, outcome], zero-padded
        self.prior: Array = np.zeros((0, width))
        self._next: Array = np.zeros((0, width), np.int64)  # zero, a root, stands for unknown
        self.roots = np.array([self._number(arm, (0,) * len(arm.prior)) for arm in arms])

    def after(self, posterior: int, outcome: int) -> int:
        if not self._next[posterior, outcome]:
            root, counts = self._origins[posterior]
            seen = tuple(count + (index == outcome) for index, count in enumerate(counts))
            number = self._number(root, seen)
            self._next[posterior, outcome] = number
        return int(self._next[posterior, outcome])

    def advance(self, posteriors: Array, outcomes: Array) -> Array:
        new = self._next[posteriors, outcomes] == 0
        for pair in set(zip(posteriors[new].tolist(), outcomes[new].tolist(), strict=True)):
            self.after(*pair)
        return np.asarray(self._next[posteriors, outcomes])

    def _number(self, root: Arm, counts: tuple[int, ...]) -> int:
        number = self._numbers.setdefault((root, counts), len(self.arms))
        if number == len(self.arms):
            if number == len(self.mean):
                self.mean = _extended(self.mean)
                self.rewards = _extended(self.rewards)
                self.prior = _extended(self.prior)
                self._next = _extended(self._next)
            prior = tuple(weight + count for weight, count in zip(root.prior, counts, strict=True))
            arm = Arm(root.rewards, prior, root.cost)
            self.arms.append(arm)
            self._origins.append((root, counts))
            self.mean[number] = arm.mean
            self.rewards[number, : len(prior)] = arm.rewards
            self.prior[number, : len(prior)] = prior
        return number


def _extended(table: Array) -> Array:
    """The table with about as many rows of zeros again."""
    spare = np.zeros_like(table, shape=(len(table) + 64, *table.shape[1:]))
    return np.concatenate([table, spare])


@dataclass(frozen=True)
class Beliefs:
    """All that a policy may know. The loop updates the arrays; a policy can only read them."""

    instance: Instance
    posteriors: Posteriors
    state: Array  # [repeat, arm] the number of each arm's posterior
    plays: Array  # [repeat, arm]
    spent: Array  # [repeat]
    testing: Array  # [repeat] False once the policy has said STOP
    uniform: Callable[[], Array]  # draws [repeat], for a policy that plays at random

    @property
    def means(self) -> Array:
        return np.asarray(self.posteriors.mean[self.state])

    @property
    def left(self) -> Array:
        return np.asarray(self.instance.budget + self.instance.slack - self.spent)

    def best_affordable(self, scores: Array) -> Array:
        """The arm of highest score [repeat, arm] that can be paid for, or STOP."""
        affordable = self.instance.costs <= self.left[:, None]
        scores = np.where(affordable, scores, -np.inf)
        top = scores >= scores.max(axis=1, keepdims=True) - self.instance.tie
        return np.where(affordable.any(axis=1), top.argmax(axis=1), STOP)


class Policy(Part, ABC):
    """The `exploration` of a keyword job: which arm to test next, and which to commit to."""

    needs = frozenset({"arms", "total"})
    overspends: ClassVar[bool] = False

    def check(self, instance: Instance) -> None:
        """Raise `InputError` if the instance is too large."""

    def prepare(self, instance: Instance, posteriors: Posteriors) -> None:
        """Work that all repeats share."""

    def start(self, beliefs: Beliefs) -> None:
        """Begin a batch of repeats."""

    @abstractmethod
    def choose(self, beliefs: Beliefs) -> Array:
        """The arm to play, or STOP, [repeat]. Repeats that have stopped are ignored."""

    def observe(self, repeats: Array, outcomes: Array) -> None:
        """Hear the outcome of the play in each of `repeats`; both are [repeat that played]."""

    def commit(self, beliefs: Beliefs) -> Array:
        """The arm to keep once testing is over, [repeat]."""
        return np.asarray(beliefs.means.argmax(axis=1))

    def allot(self, instance: Instance, plays: Array) -> Array:
        """Plays [arm] for one batch, fixed in advance, given the policy's mean `plays` [arm]."""
        cost = float(np.dot(plays[plays > 0], instance.costs[plays > 0]))
        affordable = min(1, instance.budget / (cost or 1))
        return np.floor(plays * affordable + 1e-9).astype(np.int64)

    def facts(self) -> dict[str, Any]:
        """What the report should say about this policy's run."""
        return {}


class ArmEnv(Market, ABC):
    """The `env` of a keyword job."""

    objective: ClassVar[str] = "value"

    @abstractmethod
    def instance(self, budget: float) -> Instance:
        """The arms, with this much money to test them."""

    def bound(self, instance: Instance) -> float | None:
        """A value that no policy within the budget can expect to beat, if one is known."""
        return None

    def facts(self, instance: Instance, allot: Callable[[Instance], Array]) -> dict[str, Any]:
        """What the report should say about these arms, given a way to allot a batch of plays."""
        return {}
