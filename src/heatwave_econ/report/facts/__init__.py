"""This package gives the templates their values by name, and holds no prose."""
