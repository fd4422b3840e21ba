# Draws the ad with the chances that allocator=vw gives, and overbids while wins are few.
_target_: bidexp.exploration.vw.VwExploration
c_over: 6.0  # ÷ √wins is added to the rate; 0 is Vowpal Wabbit alone
interval: 20  # auctions between counts of the wins
