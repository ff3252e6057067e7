"""Carry the estimated effect over to warmer years."""
