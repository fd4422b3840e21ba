# Multiplies bids by a factor that the gap to an even spend plan steers.
defaults: [hard, _self_]
_target_: bidexp.budget.pacing.Pid
interval: 100  # auctions between corrections
kp: 8.0  # on the gap, as a share of the episode's money
ki: 100.0  # on its integral over the episode
kd: 0.01  # on its rate of change
