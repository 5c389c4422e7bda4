"""Metrics and the protocols of public data sets. Nothing here imports torch."""
