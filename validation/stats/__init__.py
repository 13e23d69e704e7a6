"""Intervals, and the verdicts that follow from them. Pure functions of recorded numbers."""
