"""Updates that come often at first, when one auction can change a learner's mind."""

from bidexp.interfaces import Component
from bidexp.settings import Count, settings

#: Until this many auctions, update this often.
_EARLY = ((100, 5), (500, 25))


@settings
class WarmUpSchedule(Component):
    interval: Count

    def next_update(self, clock: int) -> int:
        early = [period for until, period in _EARLY if clock < until]
        period = min([self.interval, *early])
        return clock + period - clock % period
