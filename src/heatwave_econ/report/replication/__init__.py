"""The package from which a colleague regenerates the paper, with no weather and no account."""
