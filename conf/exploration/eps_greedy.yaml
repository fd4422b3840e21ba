# Greedy, with a random ad now and then.
defaults: [greedy, _self_]
epsilon: 0.1
