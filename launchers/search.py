"""Proposes trials with Optuna's ask and tell, on a copy of the study held in memory."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from bidexp.config.build import trusted
from bidexp.config.keys import Config, flatten
from bidexp.store.provenance import refuse_changes

from .plan import Planner
from .space import Axis, Point, identity

#: Draws of a point that was tried already, before the sampler gives way to chance, and in all.
_RETRIES = 3, 300


@dataclass(frozen=True)
class Proposal:
    point: Point
    params: Config
    distributions: dict[str, BaseDistribution]


def distribution(axis: Axis) -> BaseDistribution:
    if axis.interval is not None:
        low, high = axis.interval
        if isinstance(low, int) and isinstance(high, int):
            return IntDistribution(low, high, log=axis.log)
        return FloatDistribution(low, high, log=axis.log)
    if axis.ordered and len(axis.values) > 1 and all(isinstance(v, int) for v in axis.values):
        step = abs(axis.values[1] - axis.values[0])
        return IntDistribution(min(axis.values), max(axis.values), step=step)
    return CategoricalDistribution([encoded(value) for value in axis.values])


def encoded(value: Any) -> Any:
    """Optuna's parameters are plain scalars."""
    return json.dumps(value) if isinstance(value, list | dict) else value


def grid_proposals(points: Sequence[Point]) -> list[Proposal]:
    """A grid's cells as trials: each key is a choice among the values that it takes anywhere."""
    choices: dict[str, dict[str, Any]] = {}
    for point in points:
        for key, value in point.cell.items():
            choices.setdefault(key, {})[identity(value)] = encoded(value)
    axes = {key: CategoricalDistribution(list(seen.values())) for key, seen in choices.items()}
    return [
        Proposal(p, {k: encoded(v) for k, v in p.cell.items()}, {k: axes[k] for k in p.cell})
        for p in points
    ]


@dataclass(frozen=True)
class Hopeless:
    """Asks the pruner about a running job. It travels to the worker with the trials so far."""

    pruner: Config
    direction: str
    trials: Sequence[FrozenTrial]

    def __call__(self, projections: Mapping[int, float]) -> bool:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = _study([self.direction], pruner=trusted(self.pruner))
        for past in self.trials:
            # Replayed step by step, since some pruners keep their own notes on each trial.
            trial = study.ask()
            for step, value in past.intermediate_values.items():
                trial.report(value, step)
                trial.should_prune()
            study.tell(
                trial, past.values if past.state == TrialState.COMPLETE else None, past.state
            )
        trial, verdict = study.ask(), False
        for step, value in projections.items():
            trial.report(value, step)
            verdict = trial.should_prune()
        return verdict


class Search:
    def __init__(self, planner: Planner, sampler: Config, objectives: Mapping[str, str]) -> None:
        self._planner, self._space = planner, planner.space
        self._sampler, self._objectives = sampler, objectives
        self._tried: set[str] = set()
        #: The ended trials that the sampler learns from, each with its cell.
        self.trials: list[tuple[FrozenTrial, Point]] = []

    def tell(self, trial: FrozenTrial, point: Point) -> None:
        self.trials.append((trial, point))
        self._tried.add(identity(point.overrides))

    def ask(self, count: int, turn: int) -> list[Proposal]:
        """Up to `count` new points, fewer once a discrete space runs out.

        They depend only on the trials so far and on `turn`, so a resumed search repeats itself.
        """
        seed = {"seed": self._sampler["seed"] + turn} if "seed" in self._sampler else {}
        proposals: list[Proposal] = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            study = _study(list(self._objectives.values()), sampler=trusted(self._sampler | seed))
            study.add_trials(trial for trial, _ in self.trials)
            misses = 0
            while len(proposals) < count and misses < _RETRIES[1]:
                trial = study.ask()
                point = self._suggest(trial)
                if identity(point.overrides) not in self._tried:
                    self._tried.add(identity(point.overrides))
                    proposals.append(Proposal(point, trial.params, trial.distributions))
                    continue
                study.tell(trial, state=TrialState.FAIL)
                if (misses := misses + 1) == _RETRIES[0]:
                    study.sampler = optuna.samplers.RandomSampler(turn)
        return proposals

    def adopt(self, trial: FrozenTrial, action: str) -> None:
        """Learn from another command's trial, if it ran what this one would run at that point.

        It is passed over if it lies outside this search's ranges, or elsewhere on a key that
        only its own sweep varied. Any other difference is refused.
        """
        then = trial.system_attrs["record"]
        varied = {key.removeprefix("cell.") for key in then if key.startswith("cell.")}
        for number in range(len(self._space.grids)):
            if (proposal := self._locate(then, number)) is None:
                continue
            now = flatten(self._planner.record(proposal.point))
            if any(
                _value(then, key) != _value(now, key) for key in varied | {*proposal.point.cell}
            ):
                continue
            refuse_changes(action, *({k: r[k] for k in r if k[:5] != "cell."} for r in (then, now)))
            complete = trial.state == TrialState.COMPLETE
            totals = trial.system_attrs["totals"]
            copy = optuna.trial.create_trial(
                state=trial.state,
                values=[totals[name] for name in self._objectives] if complete else None,
                params=proposal.params,
                distributions=proposal.distributions,
                intermediate_values=trial.intermediate_values,
                user_attrs=trial.user_attrs,
            )
            self.tell(copy, proposal.point)
            return

    def best(self, count: int) -> list[tuple[FrozenTrial, Point]]:
        """The best complete trials by the first objective; with several, along the Pareto front."""
        complete = [pair for pair in self.trials if pair[0].state == TrialState.COMPLETE]
        directions = list(self._objectives.values())
        complete.sort(key=lambda pair: pair[0].values[0], reverse=directions[0] == "maximize")
        if len(directions) == 1:
            return complete[:count]
        study = _study(directions)
        study.add_trials(trial for trial, _ in complete)
        front = [complete[trial.number] for trial in study.best_trials]
        spread = {round(i * (len(front) - 1) / max(count - 1, 1)) for i in range(count)}
        return [pair for index, pair in enumerate(front) if index in spread]

    def importances(self) -> dict[str, float]:
        """How much each parameter sets the best quarter of trials apart (PED-ANOVA)."""
        study = _study(list(self._objectives.values()))
        study.add_trials(trial for trial, _ in self.trials if trial.state == TrialState.COMPLETE)
        if len({trial.values[0] for trial in study.trials}) < 3:
            return {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
            sign = 1 if next(iter(self._objectives.values())) == "minimize" else -1
            shares = optuna.importance.get_param_importances(
                study, evaluator=evaluator, target=lambda trial: sign * trial.values[0]
            )
        return {name: float(share) for name, share in shares.items()}

    def _suggest(self, trial: optuna.Trial) -> Point:
        grids = self._space.grids
        number = trial.suggest_categorical("grid", range(len(grids))) if len(grids) > 1 else 0

        def draw(key: str, axis: Axis) -> Any:
            name, values = self._name(key, number), distribution(axis)
            if isinstance(values, FloatDistribution):
                return trial.suggest_float(name, values.low, values.high, log=values.log)
            if isinstance(values, IntDistribution):
                low, high = values.low, values.high
                return trial.suggest_int(name, low, high, step=values.step, log=values.log)
            assert isinstance(values, CategoricalDistribution)
            choice = trial.suggest_categorical(name, values.choices)
            return axis.values[values.choices.index(choice)]

        return self._space.sample(grids[number], draw)

    def _locate(self, record: Config, number: int) -> Proposal | None:
        """The point of one grid at which a flattened job record lies, if it lies within it."""
        grids = self._space.grids
        found = Proposal(Point({}, {}), {}, {})
        if len(grids) > 1:
            found.params["grid"] = number
            found.distributions["grid"] = CategoricalDistribution(range(len(grids)))

        def draw(key: str, axis: Axis) -> Any:
            value, span = _value(record, key), axis.interval
            number_like = isinstance(value, int | float)
            if not (span[0] <= value <= span[1] if span and number_like else value in axis.values):
                raise LookupError
            name = self._name(key, number)
            found.params[name], found.distributions[name] = encoded(value), distribution(axis)
            return value

        try:
            return replace(found, point=self._space.sample(grids[number], draw))
        except LookupError:
            return None

    def _name(self, key: str, number: int) -> str:
        """Optuna allows a parameter one range, so each grid's are its own."""
        return key if len(self._space.grids) == 1 else f"{key} (grid {number})"


def _value(record: Config, key: str) -> Any:
    return record.get(f"options.{key}", record.get(key))


def _study(directions: Any, **parts: Any) -> optuna.Study:
    return optuna.create_study(study_name="scratch", directions=directions, **parts)
