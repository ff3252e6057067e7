"""These modules say how large the effect is, by one declared regression."""
