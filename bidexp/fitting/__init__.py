"""Fits a market to a log: its prices, its conversion rates, and a check on held-back rows."""
