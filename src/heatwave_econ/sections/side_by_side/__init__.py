"""The `robustness` and `compare` sections share this code, which sets runs side by side."""

SAME_SETTINGS = "it is the main specification"
SAME_RESULTS = "it changes no result"
"""A variant is left out for either reason, since it would only repeat the main run."""
