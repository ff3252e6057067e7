"""The synthetic sample, written as raw files in the real formats."""
