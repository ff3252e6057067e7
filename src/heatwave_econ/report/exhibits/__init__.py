"""This package makes the main figures and tables, which `registry.py` lists."""
