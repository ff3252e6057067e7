"""Each optional section of the paper has a folder here, and a line in `registry.py`."""
