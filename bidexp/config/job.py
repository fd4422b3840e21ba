"""One job's resolved config, and the options that it was composed from."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from bidexp.config.keys import Config, flatten


@dataclass(frozen=True)
class Options:
    """The method preset, and each group's option. A keyword job has no allocator or bidder."""

    method: str
    env: str
    allocator: str | None
    bidder: str | None
    exploration: str
    budget: str

    def __getitem__(self, group: str) -> str | None:
        option: str | None = vars(self)[group]
        return option


@dataclass(frozen=True)
class JobConfig:
    values: Config  # the sizes, and a node for each group
    options: Options
    #: The groups that do not run what the method's preset names, with what they run instead.
    replaced: dict[str, str] = field(default_factory=dict)
    learners: tuple["JobConfig", ...] = ()  # where the env lists its advertisers one by one

    @property
    def method(self) -> dict[str, str]:
        """What ran, as the keys of a label."""
        return {"method": self.options.method} | self.replaced

    def flat(self) -> Config:
        """Every value by its dotted key, as it would be typed. A group's value is its option."""
        flat = asdict(self.options) | flatten(self.values)
        for number, learner in enumerate(self.learners):
            flat |= {f"env.agents.{number}.{key}": value for key, value in learner.flat().items()}
        return flat

    def with_values(self, **values: Any) -> "JobConfig":
        return replace(self, values=self.values | values)

    def stored(self) -> Config:
        """As plain data, for config.yaml."""
        stored = self.values | {"options": asdict(self.options), "replaced": self.replaced}
        if self.learners:
            stored["learners"] = [learner.stored() for learner in self.learners]
        return stored

    @classmethod
    def from_stored(cls, stored: Config) -> "JobConfig":
        values = dict(stored)
        options = Options(**values.pop("options"))
        replaced = values.pop("replaced")
        learners = tuple(cls.from_stored(learner) for learner in values.pop("learners", ()))
        return cls(values, options, replaced, learners)
