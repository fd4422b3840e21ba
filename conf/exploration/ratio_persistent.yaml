# Keywords: follows the plan of the arm of highest ratio index.
_target_: bidexp.keywords.policies.arm_by_arm.PersistentRatio
ending: best_mean  # or `slides`, which takes the arm in hand
