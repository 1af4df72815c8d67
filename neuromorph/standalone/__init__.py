"""The `soma` and `spine` commands: the pipeline's stages, run on given paths."""
