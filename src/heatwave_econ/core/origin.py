"""Where a study's data came from. These records travel with the tables made from them."""

from heatwave_econ.core.records import Number, Record


class Survey(Record):
    """What the checks before an Earth Engine download found."""

    window: dict[str, float | int]
    drawn_off_by_degrees: tuple[float, float]
    """North and east."""
    alignment_is_clear: bool
    alignment_gap_kelvin: Number
    county_mean_gap_kelvin: Number | None = None


class WeatherOrigin(Record):
    source: str = "file"
    synthetic: bool = False
    described_as: str = ""
    """What the files say of themselves."""
    places: int = 0
    """Cells, or regions of a table, that have data."""
    cell_degrees: tuple[float, float] | None = None
    """A grid's height and width of a cell; None for a table by region."""
    origin: str | None = None
    """The address of a download."""
    collection: str | None = None
    """`era5` or `era5_land`, only if it was fetched from one of their publishers."""
    snapshot: str | None = None
    download_year: int | None = None
    """Copernicus' notice carries the year in which the last file was fetched."""
    utc_offset_hours: int | None = None
    survey: Survey | None = None
    shift_degrees: tuple[float, float] = (0, 0)
    tmax_moved_back_a_day: bool = False
    rows_in_other_years: int = 0
    counties_without_outline: list[str] = []
    """Ids in a table of weather that are no region's."""
    counties_left_on_area_weights: list[str] = []
    """Regions in which the population file places nobody."""


class Receipt(Record):
    """What a download of weather left on disk."""

    files: dict[str, list[str]]
    """By variable: grids or tables, to be read as a user's own are."""
    raw_files: list[str]
    """As they arrived, for the checksums."""
    origin: WeatherOrigin
    is_patchy: bool = False
    """Whether the grids' empty cells were not fetched, rather than being sea."""


class Planted(Record):
    """The effect that the sample was built with."""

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
