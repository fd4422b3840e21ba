# Keywords: the exact optimum, for small instances.
_target_: bidexp.exploration.optimal.Optimal
