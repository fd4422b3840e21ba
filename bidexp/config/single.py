"""One job's config, for the tools that drive a market themselves rather than run a sweep."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser

from bidexp.config.compose import Composer, search_path
from bidexp.config.job import JobConfig
from bidexp.config.keys import Config
from bidexp.config.paths import literal_path
from bidexp.interfaces import InputError


def job_config(overrides: Sequence[str], config_dir: str | Path | None = None) -> JobConfig:
    with search_path([Path(config_dir).resolve()] if config_dir else []):
        composer = Composer("config", [])
        values = parse_values(overrides)
        composer.check(values)
        return composer.compose(values)


def market_config(overrides: Sequence[str], config_dir: str | Path | None = None) -> JobConfig:
    """For a tool that runs no learner of ours. A key that it would ignore is refused."""
    with search_path([]):
        for key in parse_values(overrides):
            if key.lstrip("+").split(".")[0] not in ("env", "steps", "seed"):
                raise InputError(f"{key}: it has no effect here; only env, steps and seed do")
    return job_config(overrides, config_dir)


def parse_values(overrides: Sequence[str]) -> Config:
    values = Config()
    for override in OverridesParser.create().parse_overrides(list(map(literal_path, overrides))):
        if override.is_sweep_override():
            raise InputError(f"{override.input_line}: give one value here, not a sweep")
        adds = override.is_add() or override.is_force_add()
        values["+" * adds + override.key_or_group] = override.value()
    return values
