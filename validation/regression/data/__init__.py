"""Predictions, from tables or from the agent, in the one form that the analyses take."""
