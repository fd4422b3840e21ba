# Takes the best-looking ad and bids as the bidder says.
_target_: bidexp.interfaces.Exploration
