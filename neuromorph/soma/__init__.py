"""From a neuron's surface to its soma's descriptors, clusters and simulations."""
