"""The `robustness` and `compare` sections share this code, which sets runs side by side."""
