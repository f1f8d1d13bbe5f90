"""Prepared scans, their cache, and the samples drawn from them."""
