"""A report on real US counties' names and codes, with made-up shapes, weather and incomes."""

import geopandas
import numpy as np
import shapely

from heatwave_econ.config.inputs import Counties
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.sources.us.counties import read_counties
from support.estimated_study import estimated_study
from support.mapped_study import YEARS

# A county that comes later is smaller, as the cities of a combined area are.
COUNTIES = {
    "19169": "Story", "19095": "Iowa", "32029": "Storey", "22071": "Orleans", "36073": "Orleans",
    "29189": "St. Louis", "29510": "St. Louis", "27137": "St. Louis", "29186": "Ste. Genevieve",
    "13089": "DeKalb", "17037": "DeKalb", "35013": "Doña Ana", "19141": "O'Brien",
    "24033": "Prince George's", "36061": "New York", "51036": "Charles City", "51003": "Albemarle",
    "51540": "Charlottesville", "51059": "Fairfax", "51600": "Fairfax", "51610": "Falls Church",
    "08121": "Washington", "41067": "Washington", "15003": "Honolulu", "25019": "Nantucket",
    "17031": "Cook", "12086": "Miami-Dade", "06019": "Fresno",
}  # fmt: skip
NO_WEATHER, NO_OUTCOME, IN_THE_WEST = "25019", "17031", "06019"
DEGREE_DAYS = {"kind": "degree_days", "edges": [10, 29]}
INCOME = Outcome(name="income", unit="thousands of dollars", per_person=True, base_year=2015)


def county_study(folder):
    """Each degree day over 29 °C costs 0.5% of income. 2012 is the hottest year everywhere."""
    row, column = np.divmod(np.arange(len(COUNTIES)), 7)
    west, south = np.where(np.array([*COUNTIES]) == IN_THE_WEST, -120, column - 99), 35 + row
    placed = shapely.box(west, south, west + np.linspace(1, 0.97, len(west)), south + 1)
    table = {"GEOID": [*COUNTIES], "NAME": [*COUNTIES.values()]}
    path = folder / "counties.parquet"
    geopandas.GeoDataFrame(table, geometry=placed, crs=4326).to_parquet(path)
    regions = read_counties(path, Counties(path=str(path), combine_areas=True, east_of=-110))
    return study_of(folder, regions)


def study_of(folder, regions, index=DEGREE_DAYS, by=None):
    rng = np.random.default_rng(0)
    weather = rng.gamma(4, 2, (2, len(regions), len(YEARS)))
    weather[1, :, YEARS == 2012] += 40
    level = 40 * np.exp((rng.normal(size=weather.shape[1:]) - 0.5 * weather[1]) / 100)
    weather[:, regions.ids == NO_WEATHER] = np.nan
    level[regions.ids == NO_OUTCOME] = np.nan
    config = {
        "heatwaves": None,
        "indices": {"dd": index},
        "model": {"response": "dd", "by": by},
    }
    return estimated_study(
        folder,
        regions,
        weather,
        level,
        config,
        outcome=INCOME,
        people=90_000.0,
        covariates={"zone": np.resize(["east", "west"], len(regions))},
        excluded=["HI"],
        warmer=1.5 * weather,
    )
