# Simulated keyword accounts. Rates are Beta; traffic and the cost of a click are log-normal.
_target_: bidexp.keywords.simulated.SimulatedAccounts
shape: leads
horizon: 6.0  # how long a decision to keep or pause holds, in lengths of the past
path: null  # only so that a file given by mistake gets a clear message
shapes:  # clicks are the past's, in all; click_spread is the standard deviation of their log
  leads: {keywords: 200, with_traffic: 60, clicks: 20000, click_spread: 2.2, rate: 0.045, cost: 2.0, value: 50.0}
  costly: {keywords: 130, with_traffic: 130, clicks: 1600, click_spread: 1.3, rate: 0.04, cost: 11.0, value: 300.0}
  rare: {keywords: 90, with_traffic: 50, clicks: 3500, click_spread: 1.9, rate: 0.003, cost: 1.0, value: 370.0}
  retail: {keywords: 50, with_traffic: 50, clicks: 2000, click_spread: 1.7, rate: 0.08, cost: 0.6, value: 8.5}
  small: {keywords: 10, with_traffic: 10, clicks: 400, click_spread: 1.2, rate: 0.02, cost: 1.5, value: 85.0}
