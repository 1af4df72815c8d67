"""Reading and writing meshes and tables."""
