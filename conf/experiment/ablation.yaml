# @package _global_
# Which of Double-UCB's three terms matter? Table 2 and Figure 2 of Park (2023).
hydra:
  sweeper:
    params:
      exploration.c_alc: 0,0.5,2
      exploration.c_opt: 0,0.5,1,2
      exploration.c_over: 0,0.5,1,2
