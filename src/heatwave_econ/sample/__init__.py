"""The synthetic sample is written as raw files in the real formats."""
