"""A reader for each mesh format but VRML, from its bytes to its objects."""
