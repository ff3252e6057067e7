"""Write farm_share.csv: farming's share of each county's personal income in 1969-71.

    python farm_share.py [CAINC4.zip]

A share from before the years studied cannot have been moved by their weather. A loss counts as 0.
"""

import re
import sys
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from heatwave_econ.config.weather import Downloads
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.download import download

URL = "https://apps.bea.gov/regional/zip/CAINC4.zip"
PERSONAL, FARM = "10", "12"  # These are BEA's line codes.
YEARS = ["1969", "1970", "1971"]

path = Path(sys.argv[1] if sys.argv[1:] else "CAINC4.zip")
if not sys.argv[1:]:
    try:
        download(URL, path, Downloads(timeout_seconds=25, retries=5))
    except InputError as error:
        sys.exit(f"Error: {error}")

with ZipFile(path) as archive:
    # BEA's archive has one table of all areas, one for each state, or both.
    names = archive.namelist()
    whole = [name for name in names if re.match(r"CAINC4__ALL_AREAS_.*csv$", Path(name).name)]
    states = [name for name in names if re.match(r"CAINC4_[A-Z]{2}_\d.*csv$", Path(name).name)]
    if not whole and not states:
        sys.exit(f"Error: {path} holds no table CAINC4 of all areas or of states. Get {URL}")
    table = pd.concat(
        pd.read_csv(archive.open(name), encoding="latin-1", dtype=str) for name in whole or states
    )
table["fips"] = table["GeoFIPS"].str.strip(' "')
counties = table[table["LineCode"].notna() & ~table["fips"].str.endswith("000")]
income = counties.set_index(["LineCode", "fips"])[YEARS].apply(pd.to_numeric, errors="coerce")
share = (income.loc[FARM] / income.loc[PERSONAL]).mean(axis=1).dropna().clip(lower=0)
share.rename("farm_share").to_csv("farm_share.csv", float_format="%.5f")
print(f"farm_share.csv: {len(share):,} counties, with a mean share of {share.mean():.3f}")
