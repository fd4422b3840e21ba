# Agents with their own ads take turns, and share their data and models. `steps` counts them all.
defaults: [thesis, _self_]
agents: 100
