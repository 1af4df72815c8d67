"""From spine files to measured, modelled and simulated spines. The item is the dendrite."""
