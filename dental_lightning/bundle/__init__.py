"""Weights with their settings, in checkpoints and model files. Reading one runs no code."""
