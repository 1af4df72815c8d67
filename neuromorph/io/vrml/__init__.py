"""VRML 2.0, VRML 1.0 and ASCII Inventor, as Imaris and others write them."""
