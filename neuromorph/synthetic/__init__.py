"""Neurons and spines with known answers, for the demo and the tests."""
