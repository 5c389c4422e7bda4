"""Single-camera motion capture."""
