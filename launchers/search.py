"""Proposes one problem's trials with Optuna's ask and tell, on a study held in memory.

Samplers keep state in themselves, in the study and in its trials, so one sampler and one study
serve the whole search. A later command gets that state back by asking again from the start, and
answering from the stored trials. It then goes on exactly as an unbroken search would.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import TrialState

from bidexp.config.instantiate import explain, instantiate
from bidexp.config.keys import Config, identity
from bidexp.metrics import Metric
from bidexp.store.folder import Job
from bidexp.store.provenance import JobRecord, refuse

from .axes import Axis
from .distributions import distribution, encoded, suggest
from .plan import Planner
from .space import Point, Space
from .trials import Result, StoredTrial

#: Draws in a row of points that were tried already, before one is drawn at random instead,
#: and before the space is taken to be used up.
_REPEATS, _MOST_REPEATS = 10, 300


@dataclass
class Trial:
    point: Point
    params: Config
    distributions: dict[str, BaseDistribution]
    result: Result | None = None  # None until it has run
    job: Job | None = None
    asked: optuna.Trial | None = None
    warm_start: bool = False


class Search:
    def __init__(
        self, space: Space, planner: Planner, sampler: Config, objectives: Sequence[Metric]
    ) -> None:
        self.objectives = objectives
        self.trials: list[Trial] = []  # those that have ended
        self._space = space
        self._planner = planner
        self._tried: set[str] = set()
        self._stored: dict[str, Trial] = {}  # an earlier command's, until they are asked again
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._random = optuna.samplers.RandomSampler(0)
        with _sampling():
            self._sampler = instantiate(sampler)
            self._study = self._new_study(self._sampler)

    def adopt(self, stored: StoredTrial, action: str, warm_start: bool = False) -> None:
        """Learn from another command's trial, if it ran what this one would run at that point.

        It is passed over if it lies outside this search's ranges, or elsewhere on a key that
        only its own sweep varied. Any other difference is refused.
        """
        record = stored.record
        for number in range(len(self._space.grids)):
            trial = self._locate(record, number)
            if trial is None:
                continue
            now = self._planner.plan(trial.point).record
            if not _same_cell(record, now):
                continue
            refuse(action, record.differences(now))
            trial.result = stored.result([metric.name for metric in self.objectives])
            trial.job = stored.job
            trial.warm_start = warm_start
            if warm_start:
                self._add(trial)
            else:
                self._stored[identity(trial.point.overrides)] = trial
            return

    def ask(self, batch: int, new: int) -> list[Trial]:
        """The next batch, with at most `new` trials that have yet to run. Empty at the end."""
        trials: list[Trial] = []
        while len(trials) < batch and (new > 0 or self._stored) and (trial := self._propose()):
            stored = self._stored.pop(identity(trial.point.overrides), None)
            if stored is not None:
                trial.result = stored.result
                trial.job = stored.job
            elif new > 0:
                new -= 1
            else:
                self._withdraw(trial)
                break
            trials.append(trial)
        if self._stored and all(trial.result is None for trial in trials):
            # The sampler has taken another path than the earlier command's, so it is told of that.
            for trial in trials:
                self._withdraw(trial)
            while self._stored:
                self._add(self._stored.pop(next(iter(self._stored))))
            return self.ask(batch, new + len(trials))
        return trials

    def tell(self, trial: Trial, result: Result) -> None:
        """`result` is what the sampler hears, which for a retried trial is its first."""
        assert trial.asked is not None
        if len(self.objectives) == 1:
            for repeats, mean in result.running_means.items():
                trial.asked.report(mean, repeats)
        self._tell(trial.asked, result)
        self.trials.append(trial)

    def best(self, count: int) -> list[Trial]:
        """The best complete trials by the first objective; with several, along the Pareto front."""
        complete = sorted(self._complete, key=self._cost)
        if len(self.objectives) == 1:
            return complete[:count]
        front = [complete[trial.number] for trial in self._study_of(complete).best_trials]
        spacing = (len(front) - 1) / max(count - 1, 1)
        spread = {round(place * spacing) for place in range(count)}
        return [trial for index, trial in enumerate(front) if index in spread]

    def importances(self) -> dict[str, float]:
        """How much each parameter sets the best quarter of trials apart (PED-ANOVA)."""
        if len({self._cost(trial) for trial in self._complete}) < 3:
            return {}
        sign = self.objectives[0].sign
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
            shares = optuna.importance.get_param_importances(
                self._study_of(self._complete),
                evaluator=evaluator,
                target=lambda trial: sign * trial.values[0],
            )
        return {name: float(share) for name, share in shares.items()}

    @property
    def _complete(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.result and trial.result.values]

    def _cost(self, trial: Trial) -> float:
        assert trial.result is not None and trial.result.values is not None
        return self.objectives[0].sign * trial.result.values[0]

    def _propose(self) -> Trial | None:
        """A point that has not been tried, unless a discrete space has run out."""
        for repeats in range(_MOST_REPEATS):
            self._study.sampler = self._sampler if repeats < _REPEATS else self._random
            with _sampling():
                asked = self._study.ask()
                point = self._suggest(asked)
            self._study.sampler = self._sampler
            if identity(point.overrides) not in self._tried:
                self._tried.add(identity(point.overrides))
                return Trial(point, asked.params, asked.distributions, asked=asked)
            self._tell(asked, Result(TrialState.FAIL))
        return None

    def _withdraw(self, trial: Trial) -> None:
        assert trial.asked is not None
        self._tried.discard(identity(trial.point.overrides))
        self._tell(trial.asked, Result(TrialState.FAIL))

    def _tell(self, asked: optuna.Trial, result: Result) -> None:
        # A sampler that has run out of points calls `study.stop`, which only `optimize` allows.
        with _sampling(), suppress(RuntimeError):
            self._study.tell(asked, result.values, result.state)

    def _add(self, trial: Trial) -> None:
        self._study.add_trial(_frozen(trial))
        self._tried.add(identity(trial.point.overrides))
        self.trials.append(trial)

    def _suggest(self, trial: optuna.Trial) -> Point:
        grids = self._space.grids
        number = trial.suggest_categorical("grid", range(len(grids))) if len(grids) > 1 else 0

        def draw(key: str, axis: Axis) -> Any:
            return suggest(trial, self._name(key, number), axis)

        return self._space.sample(grids[number], draw)

    def _locate(self, record: JobRecord, number: int) -> Trial | None:
        """The point of one grid at which a job lies, if it lies within it."""
        grids = self._space.grids
        values = record.config.flat() | record.cell
        params: Config = {}
        distributions: dict[str, BaseDistribution] = {}
        if len(grids) > 1:
            params["grid"] = number
            distributions["grid"] = CategoricalDistribution(range(len(grids)))

        def draw(key: str, axis: Axis) -> Any:
            if not _contains(axis, values.get(key)):
                raise LookupError
            params[self._name(key, number)] = encoded(values.get(key))
            distributions[self._name(key, number)] = distribution(axis)
            return values.get(key)

        try:
            return Trial(self._space.sample(grids[number], draw), params, distributions)
        except LookupError:
            return None

    def _name(self, key: str, number: int) -> str:
        """Optuna allows a parameter one range, so each grid's are its own."""
        return key if len(self._space.grids) == 1 else f"{key} (grid {number})"

    def _new_study(self, sampler: Any = None) -> optuna.Study:
        directions: Any = [metric.direction for metric in self.objectives]
        return optuna.create_study(study_name="search", directions=directions, sampler=sampler)

    def _study_of(self, trials: Sequence[Trial]) -> optuna.Study:
        study = self._new_study()
        study.add_trials(map(_frozen, trials))
        return study


@contextmanager
def _sampling() -> Iterator[None]:
    """Words what a sampler cannot do as a fault of its key."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    except (ImportError, TypeError, ValueError) as error:
        raise explain(error, "hydra.sweeper.sampler.", {}) from error


def _frozen(trial: Trial) -> optuna.trial.FrozenTrial:
    assert trial.result is not None
    return optuna.trial.create_trial(
        state=trial.result.state,
        values=trial.result.values,
        params=trial.params,
        distributions=trial.distributions,
        intermediate_values=trial.result.running_means,
    )


def _contains(axis: Axis, value: Any) -> bool:
    if axis.interval is None:
        return value in axis.values
    low, high = axis.interval
    kinds = (int,) if isinstance(low, int) and isinstance(high, int) else (int, float)
    return isinstance(value, kinds) and low <= value <= high


def _same_cell(then: JobRecord, now: JobRecord) -> bool:
    """Whether two jobs agree on every key that either's sweep varied."""
    old = then.config.flat()
    new = now.config.flat()
    return all(old.get(key) == new.get(key) for key in {*then.cell, *now.cell})
