"""Mixtures, Bayesian networks and rules."""
