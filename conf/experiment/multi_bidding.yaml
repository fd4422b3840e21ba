# @package _global_
# 100 agents who share what they learn. Table 3 and Figures 3 and A.2.2 of Park (2023).
hydra:
  sweeper:
    grids:
      - env: multi_bidding
        method: double_ucb,greedy,eps_greedy
        exploration.c_alc: 0
        exploration.c_opt: 0.5,1,1.5,2,2.5,[0.5,0.75,1,1.25,1.5]
        exploration.c_over: 0.5,0.75,1,1.5,2,2.5
      - env: thesis
        method: double_ucb
