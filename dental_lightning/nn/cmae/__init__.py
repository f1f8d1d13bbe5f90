"""Dental-CMAE, the graph-enhanced contrastive masked autoencoder."""
