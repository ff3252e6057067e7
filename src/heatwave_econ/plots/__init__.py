"""These modules chart plain values, for both the results and the paper."""
