"""One reader for each file format. All keep the order of vertices and polygons."""
