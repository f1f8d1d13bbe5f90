"""Scoring a model, or any tool's label files, against a labelled data set."""
