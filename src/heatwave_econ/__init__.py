"""Which definition of a heatwave matters for the economy, how much, and how sure anyone can be."""

from importlib import import_module
from typing import Any

__all__ = ["InputError", "heatwaves", "regress", "select"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command and each job import only what they need.
    if name in __all__:
        return getattr(import_module("heatwave_econ.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
