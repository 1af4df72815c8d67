"""From a spine's surface to its descriptors, clusters and simulations."""
