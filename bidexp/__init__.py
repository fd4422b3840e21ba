"""Experiments on online ad auctions: which way of exploring loses the least money?"""

import pkgutil

# From a checkout's root, this folder hides an installed copy, which holds `conf` and `launchers`.
__path__ = pkgutil.extend_path(__path__, __name__)
