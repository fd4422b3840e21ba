# Plans each episode of a budget by dynamic programming (Cai et al., 2017).
_target_: bidexp.bidder.rlb.RlbBidder
totals: null  # JSON with clk_train and price_counter_train, in place of training rows
mean_rate_only: false  # bid on the mean training rate in every auction
