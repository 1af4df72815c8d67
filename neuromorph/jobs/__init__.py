"""Jobs: from input files to output files. The commands and the dataset's stages share them.

A job takes an empty folder to write in, the parameters and its own arguments, and returns an
``Outcome``. The same arguments give the same bytes.
"""
