"""The units, winding and frame of a raw scan, and a first word on its jaw."""
