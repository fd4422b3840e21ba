"""Conversions that take a while to arrive."""

from dataclasses import replace

import numpy as np

from bidexp.interfaces import Feedback, Late
from bidexp.streams import Streams


class Delays:
    """Each wait is exponential, with a `mean` in auctions."""

    def __init__(self, mean: float, random: Streams) -> None:
        self._mean = mean
        self._random = random
        self._waiting = np.zeros((3, 0))  # each conversion's repeat, step and time of arrival

    def withhold(self, feedback: Feedback) -> Feedback:
        """The feedback with only the conversions that have arrived by the end of its block."""
        step = feedback.auctions.step
        stop = feedback.auctions.stop
        arrival = step - self._mean * np.log1p(-self._random.uniform(len(step)))
        due = self._waiting[2] < stop
        late = Late(*self._waiting[:2, due].astype(np.int64))
        repeat, auction = np.nonzero(feedback.converted & (arrival >= stop))
        new = np.array([repeat, step[auction], arrival[repeat, auction]])
        self._waiting = np.hstack([self._waiting[:, ~due], new])
        return replace(feedback, converted=feedback.converted & (arrival < stop), late=late)
