"""Holds feedback back from a component that cannot tell a late conversion from a failure."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bidexp.interfaces import Feedback

#: After this many mean delays, 98% of conversions have arrived.
_WAIT = 4


class Backlog:
    def __init__(self, delay: float) -> None:
        self._wait = _WAIT * delay
        self._blocks: deque[Feedback] = deque()

    def add(self, feedback: Feedback) -> Iterator[Feedback]:
        """Yields the blocks that have now waited long enough, with their conversions."""
        late = feedback.late
        assert late is not None
        for block in self._blocks:
            step = block.auctions.step
            inside = (late.step >= step[0]) & (late.step <= step[-1])
            block.converted[late.repeat[inside], np.searchsorted(step, late.step[inside])] = True
        self._blocks.append(replace(feedback, converted=feedback.converted.copy(), late=None))
        while self._blocks and self._blocks[0].auctions.stop + self._wait <= feedback.auctions.stop:
            yield self._blocks.popleft()
