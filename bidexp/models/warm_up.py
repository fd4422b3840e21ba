"""Updates that come quickly at first, when one auction can change a learner's mind."""

from bidexp.interfaces import Component, Feedback
from bidexp.settings import Count, settings

#: Until this many auctions, update this often.
_EARLY = ((100, 5), (500, 25))


@settings
class Quickening(Component):
    interval: Count

    def __post_init__(self) -> None:
        self.clock = 0

    @property
    def period(self) -> int:
        early = (period for until, period in _EARLY if self.clock < until)
        return min([self.interval, *early])

    def observe(self, feedback: Feedback) -> None:
        self.clock = feedback.auctions.stop
