"""Asks Optuna's pruner about a running job, on the repeats that the job has finished.

Exploration loses early to gain later, so part of a run is no guide to the whole. A finished
repeat is, and it is the same world in every trial.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import optuna
from optuna.trial import TrialState

from bidexp.config.instantiate import instantiate
from bidexp.config.keys import Config
from bidexp.metrics import Direction

from .trials import Result

#: The earlier trials that a job is held against, spread evenly over all of them. This keeps the
#: cost of a trial from growing with the study.
_MOST_TRIALS = 64


@dataclass(frozen=True)
class Pruner:
    """It travels to the worker, so it holds plain data."""

    config: Config
    direction: Direction
    history: Sequence[Result]

    @classmethod
    def of(cls, config: Config, direction: Direction, history: Sequence[Result]) -> "Pruner | None":
        if isinstance(instantiate(config), optuna.pruners.NopPruner):
            return None
        every = -(-len(history) // _MOST_TRIALS) or 1
        return cls(config, direction, history[::every])

    def __call__(self, running_means: Mapping[int, float]) -> bool:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        pruner = instantiate(self.config)
        study = optuna.create_study(study_name="pruning", direction=self.direction, pruner=pruner)
        for past in self.history:
            trial = study.ask()
            _report(trial, past.running_means)
            study.tell(
                trial, past.values if past.state == TrialState.COMPLETE else None, past.state
            )
        return _report(study.ask(), running_means)


def _report(trial: optuna.Trial, running_means: Mapping[int, float]) -> bool:
    """Step by step, since some pruners keep their own notes on each trial."""
    verdict = False
    for repeats, mean in running_means.items():
        trial.report(mean, repeats)
        verdict = trial.should_prune()
    return verdict
