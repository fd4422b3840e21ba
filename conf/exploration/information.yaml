# Pays for what a win would teach about rates, and dithers bids to learn the win curve.
_target_: bidexp.exploration.information.Information
c_opt: 0.9  # standard deviations added to the rate
c_info: 0.4  # weight of the share of an outcome's variance that is due to the unknown rate
c_dither: 1.2  # size of the dither, in units of the uncertainty about the best bid
fade: 3.0  # the bonus and the dither shrink with the share of the run that is left, to this power
hunger: 0.6  # the bonus grows while the win rate so far is below this
