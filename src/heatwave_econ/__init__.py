"""Find which heatwaves matter for the economy, how much, and how sure anyone can be.

The public names are imported on first use, so that the command and each job load only what they
need. Editors and type checkers read them from `__init__.pyi`.
"""

from importlib import import_module

_MODULES = {
    "heatwaves": "api.measuring",
    "indices": "api.measuring",
    "aggregate": "api.regional",
    "build_panel": "api.assembling",
    "select": "api.estimating",
    "regress": "api.estimating",
    "verdict": "api.estimating",
    "estimate": "api.estimating",
    "infer": "api.estimating",
    "load": "api.loading",
    "InputError": "core.errors",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("heatwave-econ")
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
