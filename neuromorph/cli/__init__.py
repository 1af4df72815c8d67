"""The command line: parse, call, print.

Commands import what they call inside their bodies, so that ``--help`` answers at once.
"""
