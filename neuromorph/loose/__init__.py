"""The jobs, run on loose files outside any dataset: what the `soma` and `spine` commands do."""
