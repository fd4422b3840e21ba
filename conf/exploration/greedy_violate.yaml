# Keywords: as greedy_order, but it may spend up to twice the budget.
_target_: bidexp.keywords.policies.arm_by_arm.GreedyViolate
ending: best_mean  # or `slides`, which takes the arm in hand
epsilon: null  # the loss allowed to the state-space reduction; null reduces nothing
