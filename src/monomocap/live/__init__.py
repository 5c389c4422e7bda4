"""Poses while they happen: the stages of the pipeline on a sliding window. docs/live.md describes it."""

# How long a frame waits for later ones by default: three frames at 30 a second. Waiting longer gains little.
DELAY_S = 0.1
