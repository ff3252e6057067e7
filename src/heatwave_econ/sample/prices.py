"""Invent a price index with steady inflation."""

import numpy as np
import pandas as pd

from heatwave_econ.io.files import AnyPath


def price_index(first_year: int, last_year: int) -> pd.Series:
    months = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-01", freq="MS")
    since_1983 = months.year - 1983 + (months.month - 1) / 12
    return pd.Series(100 * np.exp(0.025 * since_1983), months).round(3)


def write_prices(path: AnyPath) -> None:
    """Write a CSV as FRED does, for any year that settings may name."""
    price_index(1780, 2300).rename("CPIAUCSL").to_csv(path, index_label="observation_date")
