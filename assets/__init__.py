"""The Dagster layer. It shows and launches the work; ``neuromorph.dataset`` does it."""
