"""A stored job config, such as winner.yaml, as the starting point for a command's overrides."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from bidexp.config.job import JobConfig, Options
from bidexp.config.keys import GROUPS, METHOD_GROUPS, MONEY_KEYS, Config, flatten


@dataclass(frozen=True)
class Saved:
    """Its values belong to the options that they were saved under, and go when those go."""

    config: JobConfig

    @classmethod
    def of(cls, config: JobConfig) -> "Saved":
        if config.learners:
            # Such a job's method is only a label, which joins those of its advertisers.
            config = replace(config, options=replace(config.options, method="double_ucb"))
        return cls(config)

    @classmethod
    def from_file(cls, content: Any) -> "Saved | None":
        """None for any primary config that does not name every group's option, as ours do."""
        defaults = content.get("defaults") if isinstance(content, dict) else None
        if not isinstance(defaults, list) or defaults[:2] != ["config", "_self_"]:
            return None
        entries = [item for one in defaults[2:] if isinstance(one, dict) for item in one.items()]
        options = {key.removeprefix("override /"): option for key, option in entries}
        if options.keys() != {"method", *GROUPS}:
            return None
        values = {key: node for key, node in content.items() if key not in ("defaults", "hydra")}
        stored = values | {"options": options, "replaced": {}}
        return cls(JobConfig.from_stored(stored))

    def as_file(self) -> Config:
        """A primary config that holds every value, so that later defaults cannot change it."""
        stored = self.config.stored()
        choices = [{f"override /{group}": one} for group, one in stored.pop("options").items()]
        del stored["replaced"]
        return {"defaults": ["config", "_self_", *choices]} | stored

    def learner(self, number: int) -> "Saved":
        learners = self.config.learners
        if number >= len(learners):
            return self
        return Saved(learners[number])

    def under(self, typed: Mapping[str, Any]) -> Config:
        """The overrides that give this config with `typed` applied to it."""
        options = self.config.options
        kept = self._kept(options, typed)
        choices = {key: one for key, one in asdict(options).items() if key in kept and one}
        values = {}
        for key, value in flatten(self.config.values).items():
            group = key.split(".")[0]
            if group not in GROUPS or group in kept:
                values[f"+{key}"] = value
        if "env" not in kept and values.get("+steps", 0) is None:
            del values["+steps"]  # the length of a log, which another market lacks
        return choices | values | dict(typed)

    def money(self) -> Config:
        """The size of the budget, which stays when only its controller is changed."""
        values = flatten(self.config.values)
        return {key: values[key] for key in MONEY_KEYS if key in values}

    @staticmethod
    def _kept(options: Options, typed: Mapping[str, Any]) -> set[str]:
        groups = ("method", *GROUPS)
        kept = {group for group in groups if typed.get(group, options[group]) == options[group]}
        return kept if "method" in kept else kept - set(METHOD_GROUPS)
