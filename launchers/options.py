"""The sweeper's settings, checked."""

from typing import Annotated, Any

import pydantic
from omegaconf import DictConfig, OmegaConf

from bidexp.config.instantiate import explain
from bidexp.config.keys import Config
from bidexp.settings import Count, Whole, settings


@settings
class SuiteMarket:
    tests: str  # the ability, in a few words
    overrides: dict[str, Any]


@settings
class Suite:
    version: int | str
    trial_repeats: Count
    finalist_repeats: Count
    markets: Annotated[dict[str, SuiteMarket], pydantic.Field(min_length=1)]


@settings
class SweepOptions:
    params: dict[str, Any]
    grids: list[dict[str, Any]]
    n_trials: Whole | None
    batch: Count
    study_name: Annotated[str, pydantic.Field(coerce_numbers_to_str=True)] | None
    storage: str | None
    warm_start: str | None
    objectives: Annotated[list[str], pydantic.Field(min_length=1)] | None
    suite: Suite | None
    finalists: Whole
    holdout: dict[str, Any]
    sampler: Config
    pruner: Config

    @classmethod
    def read(cls, node: DictConfig) -> "SweepOptions":
        values: Any = OmegaConf.to_container(node, resolve=True)
        del values["_target_"]
        try:
            return cls(**values)
        except pydantic.ValidationError as error:
            raise explain(error, "hydra.sweeper.", values) from error
