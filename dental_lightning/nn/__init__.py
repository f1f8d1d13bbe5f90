"""Networks and losses.

Axis letters: B scans, F faces, N faces of a level, P patches, K neighbours, C channels.
"""
