# Keywords: the LP's per-arm policies in turn, within the budget.
_target_: bidexp.keywords.policies.arm_by_arm.GreedyOrder
ending: best_mean  # or `slides`, which takes the arm in hand
epsilon: null  # the loss allowed to the state-space reduction; null reduces nothing
