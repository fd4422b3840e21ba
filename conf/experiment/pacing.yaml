# @package _global_
# Budget controllers across budgets, against the fluid bound.
defaults:
  - override /method: bayes
hydra:
  sweeper:
    params:
      budget: hard,throttle,pid,dual
      budget.share: 0.5,0.25,0.125
