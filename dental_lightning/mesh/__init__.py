"""Triangle meshes in NumPy: reading, cleaning, remeshing and patches."""
