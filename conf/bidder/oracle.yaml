# Knows how rivals bid.
_target_: bidexp.bidder.oracle.OracleBidder
