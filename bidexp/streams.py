"""Random numbers with a repeat axis, where each repeat has a generator of its own."""

import zlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Checkpoint:
    """Until it is cleared, each `with` block draws the same numbers from the streams under it."""

    def __init__(self) -> None:
        self._states: dict[Streams, list[Mapping[str, Any]]] = {}
        self._drawn: set[Streams] | None = None  # in the open block

    def __enter__(self) -> None:
        self._drawn = set()

    def __exit__(self, *error: object) -> None:
        self._drawn = None

    def clear(self) -> None:
        self._states = {}

    def before_draw(self, streams: "Streams", generators: list[np.random.Generator]) -> None:
        if self._drawn is None or streams in self._drawn:
            return
        self._drawn.add(streams)
        if streams not in self._states:
            self._states[streams] = [generator.bit_generator.state for generator in generators]
            return
        for generator, state in zip(generators, self._states[streams], strict=True):
            generator.bit_generator.state = state


class Streams:
    """Repeat k's draws depend on the seed, k and the name, never on the other repeats.

    Draws shaped [auction, ...] are also the same however the auctions are cut into blocks,
    provided that each stream serves one purpose: take a `child` for each.
    """

    def __init__(
        self, seed: int, repeats: range, name: str, checkpoint: Checkpoint | None = None
    ) -> None:
        self._seed = seed
        self._repeats = repeats
        self._name = name
        self._checkpoint = checkpoint

    @property
    def generators(self) -> list[np.random.Generator]:
        """One for each repeat."""
        if self._checkpoint is not None:
            self._checkpoint.before_draw(self, self._generators)
        return self._generators

    def child(self, name: str, checkpoint: Checkpoint | None = None) -> "Streams":
        """An independent stream for another purpose."""
        path = f"{self._name}/{name}"
        return Streams(self._seed, self._repeats, path, checkpoint or self._checkpoint)

    def draw(self, sample: Callable[[np.random.Generator], Any]) -> NDArray[Any]:
        """[repeat, ...] from a function that draws one repeat's numbers."""
        return np.array([sample(generator) for generator in self.generators])

    def uniform(self, *shape: int) -> NDArray[Any]:
        """[repeat, *shape] between 0 and 1."""
        return self.draw(lambda generator: generator.random(shape))

    def normal(self, *shape: int) -> NDArray[Any]:
        """[repeat, *shape] standard normal."""
        return self.draw(lambda generator: generator.standard_normal(shape))

    @cached_property
    def _generators(self) -> list[np.random.Generator]:
        key = zlib.crc32(self._name.encode())
        return [
            np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(key, repeat)))
            for repeat in self._repeats
        ]
