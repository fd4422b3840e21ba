"""Bidders turn a value into a bid."""
