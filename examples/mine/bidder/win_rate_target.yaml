_target_: my_bidder.WinRateTarget
target: 0.5
gain: 0.1
