"""One job's config, for the tools that drive a market themselves rather than run a sweep."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser

from bidexp.config.compose import Composer
from bidexp.config.folders import one_line_errors, search_path
from bidexp.config.job import JobConfig
from bidexp.config.keys import Config
from bidexp.config.paths import literal_path
from bidexp.interfaces import InputError


def job_config(overrides: Sequence[str], *config_dirs: str | Path | None) -> JobConfig:
    with search_path([Path(folder).expanduser().resolve() for folder in config_dirs if folder]):
        composer = Composer("config", [])
        values = parse_values(overrides)
        composer.check(values)
        return composer.compose(values)


def market_config(
    overrides: Sequence[str], config_dir: str | Path | None = None, also: Sequence[str] = ()
) -> JobConfig:
    """For a tool that runs no learner of ours. A key that it would ignore is refused."""
    known = ("env", *also, "steps", "seed")
    for key in parse_values(overrides):
        if key.lstrip("+").split(".")[0] not in known:
            raise InputError(
                f"{key}: it has no effect here; only {', '.join(known[:-1])} and seed do"
            )
    return job_config(overrides, config_dir)


def parse_values(overrides: Sequence[str]) -> Config:
    with one_line_errors():
        parsed = OverridesParser.create().parse_overrides(list(map(literal_path, overrides)))
    values = Config()
    for override in parsed:
        if override.is_sweep_override():
            raise InputError(f"{override.input_line}: give one value here, not a sweep")
        adds = override.is_add() or override.is_force_add()
        values["+" * adds + override.key_or_group] = override.value()
    return values
