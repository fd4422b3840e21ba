"""A job as a trial: the point that the sampler knows it by, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import optuna
from optuna.distributions import BaseDistribution, distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState

from bidexp.config.keys import Config
from bidexp.metrics import Metric
from bidexp.store import migration
from bidexp.store.files import read_json, write_json
from bidexp.store.folder import Job, Outcome
from bidexp.store.provenance import JobRecord

_STATES = {"finished": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


@dataclass(frozen=True)
class Result:
    state: TrialState
    values: list[float] | None = None  # one for each objective, if it is complete
    running_means: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of(cls, outcome: Outcome, objectives: Sequence[str]) -> "Result":
        means = {int(repeats): mean for repeats, mean in outcome.running_means.items()}
        state = _STATES[outcome.status]
        if state != TrialState.COMPLETE:
            return cls(state, None, means)
        if not set(objectives) <= outcome.totals.keys():
            return cls(TrialState.FAIL)
        return cls(state, [outcome.totals[name] for name in objectives], means)


@dataclass(frozen=True)
class StoredTrial:
    """A trial that an earlier command added to a study."""

    trial: FrozenTrial

    @property
    def record(self) -> JobRecord:
        return JobRecord.from_stored(migration.trial_record(self.trial.system_attrs["record"]))

    @property
    def key(self) -> str:
        """Its folder's id and its job's number."""
        return str(self.trial.user_attrs["job"])

    @property
    def problem(self) -> str | None:
        return self.trial.system_attrs.get("problem")

    @property
    def job(self) -> Job:
        number = int(self.key.rpartition("/")[2])
        return Job(Path(self.trial.user_attrs["folder"], "jobs", f"{number:03}"))

    def result(self, objectives: Sequence[str]) -> Result:
        status = next(name for name, state in _STATES.items() if state == self.trial.state)
        means = {str(step): value for step, value in self.trial.intermediate_values.items()}
        totals = self.trial.system_attrs["totals"]
        return Result.of(Outcome(status, 0, totals=totals, running_means=means), objectives)  # type: ignore[arg-type]


@dataclass(frozen=True)
class TrialNote:
    """Stored beside a job as trial.json, so that its study can be brought up to date later."""

    params: Config
    distributions: Mapping[str, BaseDistribution]
    objectives: Mapping[str, str]  # each one's direction
    problem: str = ""  # its hash
    part: str = ""  # names the problem's own study, where a sweep has several

    def write(self, job: Job) -> None:
        encoded = {name: distribution_to_json(one) for name, one in self.distributions.items()}
        write_json(job.path / "trial.json", vars(self) | {"distributions": encoded})

    @classmethod
    def read(cls, job: Job) -> "TrialNote | None":
        if not (job.path / "trial.json").exists():
            return None
        stored = read_json(job.path / "trial.json")
        decoded = {name: json_to_distribution(one) for name, one in stored["distributions"].items()}
        return cls(**{"objectives": {}} | stored | {"distributions": decoded})


def directions(objectives: Sequence[Metric]) -> dict[str, str]:
    return {metric.name: str(metric.direction) for metric in objectives}


def as_trial(job: Job, note: TrialNote, objectives: Sequence[str]) -> FrozenTrial:
    outcome = job.outcome
    assert outcome is not None
    result = Result.of(outcome, objectives)
    status = f"{outcome.status} {outcome.reason}".strip()
    stored = {"record": job.record.stored(), "totals": outcome.totals, "problem": note.problem}
    return optuna.trial.create_trial(
        state=result.state,
        values=result.values,
        params=note.params,
        distributions=dict(note.distributions),
        intermediate_values=result.running_means,
        user_attrs={"name": job.record.name, "outcome": status},
        system_attrs=stored,
    )
