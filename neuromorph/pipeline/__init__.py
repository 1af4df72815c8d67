"""The stages: a file for each, with what it reads, how it plans, and its job.

Jobs import the science inside their bodies, so that a run with nothing to do stays quick.
"""
