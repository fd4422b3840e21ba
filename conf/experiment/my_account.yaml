# @package _global_
# The same comparison on the report in env.path, with true rates drawn from its posterior.
defaults:
  - override /method: keep_pause
repeats: 2000
budget:
  total: 500
hydra:
  sweeper:
    grids:
      - method: keep_pause,even_split,cost_split,pause_costly,keep_all
      - method: pause_unconverted
        exploration.spend: 2,3
