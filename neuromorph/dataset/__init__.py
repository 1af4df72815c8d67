"""The engine: manifests, staleness and the ownership of files. It names no stage."""
