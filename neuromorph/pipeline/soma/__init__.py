"""From neuron files to measured, modelled and simulated somas."""
