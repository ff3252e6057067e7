"""Write dell_2012_sample.csv: the rows of Table 2 in Dell, Jones and Olken (2012).

    python dell_2012_sample.py climate_panel.dta

Countries need 20 years of growth up to 2003. The poor are those whose first income per person is
at or below the median of those countries.
"""

import sys

import numpy as np
import pandas as pd

COUNTRY, LAST_YEAR, LEAST_YEARS = "fips60_06", 2003, 20
AREAS = ["_MENA", "_SSAF", "_LAC", "_WEOFF", "_EECA", "_SEAS"]

if len(sys.argv) != 2:
    sys.exit("Error: give the path of the authors' climate_panel.dta.")

panel = pd.read_stata(sys.argv[1]).astype({"year": int, "gdpLCU": float, "wtem": float})
panel = panel[panel["year"] <= LAST_YEAR].sort_values([COUNTRY, "year"])
before = panel.groupby(COUNTRY)[["year", "gdpLCU"]].shift()
growth = 100 * np.log(panel["gdpLCU"] / before["gdpLCU"])
panel["g"] = growth.where(panel["year"] == before["year"] + 1)
panel = panel[panel.groupby(COUNTRY)["g"].transform("count") >= LEAST_YEARS]

first_income = panel.groupby(COUNTRY)["lnrgdpl_t0"].first().dropna()
panel["poor"] = panel[COUNTRY].map((first_income <= first_income.median()).astype(int))
panel["area"] = panel[AREAS].idxmax(axis=1).str.removeprefix("_")

sample = panel[[COUNTRY, "country", "parent", "area", "year", "g", "wtem", "poor"]].dropna()
sample.astype({"poor": int}).to_csv("dell_2012_sample.csv", index=False)
print(f"dell_2012_sample.csv: {len(sample):,} rows of {sample[COUNTRY].nunique()} countries")
