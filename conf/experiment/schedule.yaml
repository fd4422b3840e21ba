# @package _global_
# Where does the lead of Double-UCB over Greedy come from? Takes 10 CPU minutes.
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
