"""Budgeted learning: test keywords within a budget, then commit to one."""
