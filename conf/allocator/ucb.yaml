# The bootstrapped multi-head rate network.
_target_: bidexp.allocator.neural.NeuralAllocator
module: null  # the import path of your own torch module, built as Module(inputs, heads)
heads: 5
hidden: 128
train_heads: true
interval: 100  # auctions between updates
least_wins: 10  # before the first update
forgets: true  # under env.drift, train mostly on recent rows
training:
  steps: 4  # Adam steps per update
  passes: false  # if true, `steps` counts whole passes over the history
  batch: 192  # null is the whole history
  lr: 0.02
  weight_decay: 0.004
  decay_rows: 3000  # the decay halves at this many rows of history; null keeps it
  amsgrad: false
  averaging: 0.8  # weight that predictions keep on earlier updates' parameters
