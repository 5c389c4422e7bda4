"""Synthetic scenes: people on one ground, a camera, and what a 2D detector would report of them."""
