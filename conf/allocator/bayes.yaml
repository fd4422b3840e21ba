# Bayesian logistic regression on context × ad and on random features, with calibrated uncertainty.
_target_: bidexp.allocator.bayes.BayesAllocator
random_features: 78  # tanh units of context and ad
gain: 0.8  # the scale of their weights
wide_features: 200  # sinusoids that replace them if the truth proves nonlinear; 0 never widens
interval: 100  # auctions between updates; the first ones come sooner
forgets: true  # old evidence fades as fast as the data show that it goes out of date
