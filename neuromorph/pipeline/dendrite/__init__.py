"""From a dendrite's or a cell's surface to its spines and their density."""
