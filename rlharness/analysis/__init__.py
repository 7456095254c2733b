"""Summaries, intervals and comparisons."""
