"""Checked settings for components. The values themselves live in the YAML files alone."""

from typing import Annotated, TypeVar, cast, dataclass_transform

import pydantic
from pydantic import Field

T = TypeVar("T")

Count = Annotated[int, Field(gt=0, strict=True)]
Whole = Annotated[int, Field(ge=0, strict=True)]
Real = Annotated[float, Field(strict=True)]
Positive = Annotated[float, Field(gt=0, strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
#: One coefficient, or a list from which each agent draws its own.
Pool = NonNegative | Annotated[list[NonNegative], Field(min_length=1)]

_CHECKS = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


@dataclass_transform(kw_only_default=True, eq_default=False)
def settings(cls: type[T]) -> type[T]:
    """Make the annotated attributes of a class its validated constructor arguments."""
    checked = pydantic.dataclasses.dataclass(cls, config=_CHECKS, kw_only=True, eq=False)
    return cast(type[T], checked)
