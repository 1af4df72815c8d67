"""Rays, reconstruction, measures and ring stacks: geometry that knows nothing of neurons."""
