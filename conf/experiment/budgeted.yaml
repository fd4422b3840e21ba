# @package _global_
# Which keywords to test with a fixed budget? Every policy, across budgets.
defaults:
  - override /method: kg_star
repeats: 20000
points: 1
env:
  arms:
    - {rewards: [0, 1], prior: [6, 5], cost: 1}
    - {rewards: [0, 1], prior: [2, 1], cost: 1}
    - {rewards: [0, 1], prior: [1, 1], cost: 2}
    - {rewards: [0, 1], prior: [3, 2], cost: 1}
    - {rewards: [0, 1], prior: [0.6, 0.4], cost: 3}
hydra:
  sweeper:
    grids:
      - method: kg_star,gittins,ratio_greedy,ratio_persistent,greedy_order,greedy_violate,round_robin
        budget.total: 2,4,8,12,20,32,48
      - method: optimal
        budget.total: 2,4,8,12
