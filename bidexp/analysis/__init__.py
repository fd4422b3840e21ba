"""Intervals, comparisons and findings, as data. Nothing is drawn here."""
