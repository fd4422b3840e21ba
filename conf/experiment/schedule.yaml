# @package _global_
# Does Double-UCB owe its lead over Greedy to optimism, its heads or its training? (20 CPU minutes)
hydra:
  sweeper:
    params:
      allocator: ucb,released
    grids:
      - method: greedy
        allocator.heads: 1
        allocator.train_heads: true
      - method: double_ucb
        allocator.train_heads: true,false
        exploration.c_opt: 0,0.5
