"""Random numbers with a repeat axis, where each repeat has a generator of its own."""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Streams:
    """Repeat k's draws depend on the seed, k and the name, never on the other repeats.

    Draws shaped [auction, ...] are also the same however the auctions are cut into blocks,
    provided that each stream serves one purpose: take a `child` for each.
    """

    def __init__(self, seed: int, repeats: range, name: str) -> None:
        self._seed, self._repeats, self._name = seed, repeats, name

    @cached_property
    def generators(self) -> list[np.random.Generator]:
        key = zlib.crc32(self._name.encode())
        return [
            np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(key, repeat)))
            for repeat in self._repeats
        ]

    def child(self, name: str) -> "Streams":
        return Streams(self._seed, self._repeats, f"{self._name}/{name}")

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> NDArray[Any]:
        return np.array([sample(generator) for generator in self.generators])

    def uniform(self, *shape: int) -> NDArray[Any]:
        return self.draw(lambda generator: generator.random(shape))

    def normal(self, *shape: int) -> NDArray[Any]:
        return self.draw(lambda generator: generator.standard_normal(shape))
