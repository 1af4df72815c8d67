"""A dataset on disk: its stages, its manifests, and the run that keeps it up to date."""
