"""Fetch ERA5 from a public store, with no account. What was fetched before is read from disk.

data/downloads/era5_open/
    first.json, <snapshot>.json       the layout of the first snapshot read, and of each
    <snapshot>_utc<offset>/
        <digest of the tiles>/        tiles.json, and pieces such as tmax_1980.nc
        parts/                        days that have arrived and are in no piece yet
"""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from heatwave_econ.config.locations import DOWNLOADS, without_secrets
from heatwave_econ.config.weather import OpenEra5Weather
from heatwave_econ.core.errors import InputError, needs_extra
from heatwave_econ.core.origin import Receipt, WeatherOrigin
from heatwave_econ.core.regions import Regions
from heatwave_econ.io.download import fetch_all, read_kept, sole_writer
from heatwave_econ.io.files import write_record
from heatwave_econ.sources.provenance import date_saved
from heatwave_econ.sources.weather.earthmover.chunks import TILES_FILE, ChunkCache, Tiles
from heatwave_econ.sources.weather.earthmover.layout import FIELDS, Layout, Tile
from heatwave_econ.sources.weather.pieces import Pieces, absent, pieces_in, receipt_of

if TYPE_CHECKING:
    from heatwave_econ.sources.weather.earthmover.bucket import Bucket

ROOT = DOWNLOADS / "era5_open"


def fetch(
    options: OpenEra5Weather,
    regions: Regions,
    variables: list[str],
    first_year: int,
    last_year: int,
    folder: Path,
) -> Receipt:
    """Make sure that every variable and year is among the downloads. `folder` is not needed."""
    assert regions.outlines is not None
    years = range(first_year, last_year + 1)
    stored = partial(_stored, options, regions.outlines, variables, years)
    if not (pieces := stored()):
        with sole_writer(ROOT):
            pieces = stored() or _download(options, regions.outlines, variables, years)
    layout = _kept_layout(options)
    assert layout
    origin = WeatherOrigin(
        source=options.source,
        described_as="ERA5",
        origin=without_secrets(options.url),
        collection="era5",
        snapshot=layout.snapshot,
        download_year=max(map(date_saved, pieces.values())).year,
        utc_offset_hours=options.utc_offset_hours,
    )
    return receipt_of(pieces, origin).changed(is_patchy=True)


def _kept_layout(options: OpenEra5Weather) -> Layout | None:
    return read_kept(Layout, ROOT / f"{options.snapshot or 'first'}.json")


def _cache(options: OpenEra5Weather, layout: Layout) -> ChunkCache:
    offset = options.utc_offset_hours
    return ChunkCache(ROOT / f"{layout.snapshot}_utc{offset:+d}", layout, offset)


def _stored(
    options: OpenEra5Weather, outlines: np.ndarray, variables: list[str], years: range
) -> Pieces | None:
    """Find the pieces of an earlier download that has all that is wanted."""
    if layout := _kept_layout(options):
        tiles = set(layout.tiles_touching(outlines))
        for folder, held in _cache(options, layout).folders().items():
            if tiles <= set(held) and not absent(pieces := pieces_in(folder, variables, years)):
                return pieces
    return None


def _download(
    options: OpenEra5Weather, outlines: np.ndarray, variables: list[str], years: range
) -> Pieces:
    needs_extra("era5-open", "icechunk", "pcodec")
    from heatwave_econ.sources.weather.earthmover.bucket import Bucket

    fields = [field for field, gives in FIELDS.items() if set(gives) & set(variables)]
    kept = _kept_layout(options)
    bucket = Bucket(options, kept.snapshot if kept else options.snapshot, fields)
    if kept and kept.model_dump() != bucket.layout.model_dump():
        raise InputError(
            f"The open ERA5 store cuts {', '.join(fields)} into other chunks than what is in "
            f"{ROOT}. Use the dataset era5 for it."
        )
    cache = _cache(options, bucket.layout)
    _require_years(bucket, cache, fields, years)
    for name in ("first", bucket.layout.snapshot):
        if not (ROOT / f"{name}.json").exists():
            write_record(bucket.layout, ROOT / f"{name}.json")

    tiles = bucket.layout.tiles_touching(outlines)
    folder = cache.folder_of(tiles)
    write_record(Tiles(tiles=tiles), folder / TILES_FILE)
    wanted = [(f, y) for y in years for f in fields if absent(pieces_in(folder, FIELDS[f], [y]))]
    tqdm.write(_size(cache, wanted, tiles), file=sys.stderr)
    keep = partial(cache.keep, read=bucket.read)
    for field, year in tqdm(wanted, "Fetching ERA5", delay=2, leave=False):
        parts = cache.absent_parts(field, year, tiles)
        fetch_all(keep, parts, options.parallel_requests, f"{field} of {year}")
        cache.write_year(field, year, tiles)
    return pieces_in(folder, variables, years)


def _require_years(bucket: Bucket, cache: ChunkCache, fields: list[str], years: range) -> None:
    layout = bucket.layout
    start, end = layout.stamp(0), layout.stamp(layout.hours - 1)
    for field in fields:
        hours = range(cache.hours_of(field, years[0]).start, cache.hours_of(field, years[-1]).stop)
        if hours.start < 0 or hours.stop > layout.hours:
            newer = f", or set weather.snapshot to the newest, {bucket.newest}, and fetch all again"
            has_newer = hours.stop > layout.hours and bucket.newest != layout.snapshot
            raise InputError(
                f"Snapshot {layout.snapshot} of the open ERA5 store runs from "
                f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC, which lacks hours of "
                f"{years[0]} to {years[-1]}. Change years.first, "
                f"years.last or heatwaves.baseline_years{newer if has_newer else ''}."
            )
        bucket.require_sound(field, hours)


def _size(cache: ChunkCache, wanted: list[tuple[str, int]], tiles: list[Tile]) -> str:
    layout, window = cache.layout, cache.layout.window_of(tiles)
    chunks = len({part for key in wanted for part in cache.absent_parts(*key, tiles)})
    sent = 4 * chunks * layout.chunk_hours * layout.chunk_rows * layout.chunk_columns
    kept = 4 * 366 * window.width * window.height * sum(len(FIELDS[field]) for field, _ in wanted)
    sent_text, kept_text = (tqdm.format_sizeof(size, "B") for size in (sent, kept))
    return (
        f"Fetching {chunks:,} chunks of ERA5 (snapshot {layout.snapshot}): {sent_text} before "
        f"compression, of which {kept_text} of daily values is kept in {ROOT}."
    )
