"""HEARSAY: validate synthetic-speech detectors, and score recordings with one."""
