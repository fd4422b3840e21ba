"""One job's config, for the tools that drive a market themselves rather than run a sweep."""

from collections.abc import Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser

from bidexp.config.compose import Composer, search_path
from bidexp.config.keys import COMMAND_KEYS, Config
from bidexp.interfaces import InputError


def job_config(overrides: Sequence[str], config_dir: str | Path | None = None) -> Config:
    with search_path([Path(config_dir).resolve()] if config_dir else []):
        composer, values = Composer("config", []), Config()
        for override in OverridesParser.create().parse_overrides(list(overrides)):
            if override.is_sweep_override():
                raise InputError(f"{override.input_line}: give one value here, not a sweep")
            values["+" * override.is_add() + override.key_or_group] = override.value()
        composer.check(values)
        config = composer.compose(values)
    return {key: value for key, value in config.items() if key not in COMMAND_KEYS}
