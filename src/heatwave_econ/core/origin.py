"""Where a study's data came from. These records travel with the tables made from them."""

import datetime

from heatwave_econ.core.records import Number, Record


class Survey(Record):
    """The checks before an Earth Engine download found this about its grid."""

    window: dict[str, float | int]
    drawn_off_by_degrees: tuple[float, float]
    """The daily cells are drawn this far north and east of their true points."""
    alignment_is_clear: bool
    alignment_gap_kelvin: Number
    county_mean_gap_kelvin: Number | None = None


class WeatherOrigin(Record):
    source: str = "file"
    synthetic: bool = False
    described_as: str = ""
    """The files say this of themselves."""
    places: int = 0
    """This many cells, or regions of a table, have data."""
    cell_degrees: tuple[float, float] | None = None
    """A grid's cells have this height and width. A table by region has None."""
    origin: str | None = None
    """A download came from this address."""
    collection: str | None = None
    """This is `era5` or `era5_land` only if it was fetched from one of their publishers."""
    snapshot: str | None = None
    download_year: int | None = None
    """Copernicus' notice carries the year in which the last file was fetched."""
    utc_offset_hours: int | None = None
    survey: Survey | None = None
    shift_degrees: tuple[float, float] = (0, 0)
    tmax_moved_back_a_day: bool = False
    variables: list[str] = []
    """These daily variables were read."""
    guessed_units: dict[str, str] = {}
    """This gives the unit that was told from the values, for each variable that named none."""
    rows_in_other_years: int = 0
    rows_set_aside: int = 0
    """So many rows of a table of ready features are totals, or have no id."""
    counties_without_outline: list[str] = []
    """These ids in a table of weather are no region's."""
    counties_left_on_area_weights: list[str] = []
    """The population file or the raster gives these regions no weight."""


class Receipt(Record):
    """A receipt lists what a download of weather left on disk."""

    files: dict[str, list[str]]
    """Each variable has grids or tables, which are read as a user's own are."""
    raw_files: list[str]
    """These are the files as they arrived, for the checksums."""
    origin: WeatherOrigin
    is_patchy: bool = False
    """This is true if the grids' empty cells were not fetched, and false if they are sea."""


class Planted(Record):
    """The sample was built with this effect."""

    feature: str
    effect: float


class SourceFile(Record):
    role: str
    file: str
    origin: str
    release: str | None
    date: str
    bytes: int
    sha256: str


class Sources(Record):
    files: list[SourceFile]


class HotDayRule(Record):
    variable: str
    percentile: float
    window_days: int
    baseline: str
    is_cold: bool = False


class AboutHotDays(Record):
    """hot_days.parquet has `month`, and for each rule the share of days beyond its threshold."""

    rules: dict[str, HotDayRule]
    """Each column has a rule. There are none if no spell is defined by a percentile."""


class AboutDay(Record):
    """day_map.parquet has `degc` by `latitude` and `longitude`, or by `region`."""

    day: datetime.date
    variable: str
    cell_degrees: tuple[float, float] | None
    """This is None if the weather is by region."""
    is_global: bool
