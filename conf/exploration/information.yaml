# Pays for what a win would teach about rates, and dithers bids to learn the win curve.
_target_: bidexp.exploration.information.Information
c_opt: 1.0  # standard deviations added to the rate
c_info: 0.5  # weight of the share of an outcome's variance that is ignorance
c_dither: 1.2  # size of the dither, in units of the bidder's doubt
fade: 3.0  # all three shrink with the share of the run that is left, to this power
