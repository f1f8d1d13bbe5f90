"""Finds and numbers the teeth on intraoral scans."""

__version__ = "0.1.0"
