"""From a dendrite's surface to its centreline and its spines."""
