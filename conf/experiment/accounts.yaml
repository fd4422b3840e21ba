# @package _global_
# The advice to keep, pause or test against rules of thumb, on five kinds of simulated account.
defaults:
  - override /method: keep_pause
repeats: 2000
budget:
  total: 500
hydra:
  sweeper:
    params:
      env: accounts
      env.shape: leads,costly,rare,retail,small
    grids:
      - method: keep_pause,even_split,cost_split,pause_costly,keep_all
      - method: pause_unconverted
        exploration.spend: 2,3
