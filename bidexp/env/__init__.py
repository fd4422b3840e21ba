"""Markets: they hold the truth, run the auctions, censor the feedback and count regret."""
