"""A second outcome through which the weather may act, with the weather as its instrument."""
