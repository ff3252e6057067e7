"""Make monthly files in nClimGrid's layout."""

import numpy as np
import pandas as pd


def nclimgrid_files(codes, first_year, last_year, value):
    """`value(variable, dates)` gives `[date, county]` under NOAA's dates."""
    files = {}
    for month in pd.period_range(f"{first_year}-01", f"{last_year + 1}-01", freq="M"):
        for variable in ("tmax", "tmin", "prcp"):
            days = np.full((31, len(codes)), -999.99)
            days[: month.days_in_month] = value(
                variable, pd.date_range(month.start_time, month.end_time)
            )
            lines = [
                f"cty,{code},XX: County,{month.year},{month.month:02d},{variable.upper()}"
                + ",%9.2f" * 31 % tuple(values)
                for code, values in zip(codes, days.T, strict=True)
            ]
            files[f"/{month.year}/{variable}-{month.year}{month.month:02d}-cty-scaled.csv"] = (
                "\n".join(lines).encode() + b"\n"
            )
    return files
