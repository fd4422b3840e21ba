# @package _global_
# Every method at its best setting on three markets. Table 1 and Figure 1 of Park (2023).
hydra:
  sweeper:
    grids:
      - &counts
        env.context_dim: 5
        env.feature_dim: 5
        env.ads: 10,20
        method: double_ucb,greedy,eps_greedy
        exploration.c_alc: 0,0.5,2
        exploration.c_opt: 0,0.5,1,2
        exploration.c_over: 0,0.5,1,2
      - &off_policy
        env.context_dim: 5
        env.feature_dim: 5
        env.ads: 10,20
        method: dm,ips,dr
        bidder.interval: 2000,5000,10000
        bidder.entropy: -0.05,0,0.05
      - {env.context_dim: 5, env.feature_dim: 5, env.ads: '10,20', method: bayes}
      - {env.context_dim: 10, env.feature_dim: 10, env.ads: 10, method: bayes}
      - {<<: *counts, env.context_dim: 10, env.feature_dim: 10, env.ads: 10}
      - {<<: *off_policy, env.context_dim: 10, env.feature_dim: 10, env.ads: 10}
