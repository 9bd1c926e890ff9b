"""From a file to the samples that a detector sees."""

RATE = 16_000
"""Samples a second of every waveform in the core. Narrowband studies low-pass instead."""
