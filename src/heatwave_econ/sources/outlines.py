"""Read a file of outlines, and join those that share an id into regions."""

import logging
import operator
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

import pandas as pd
import shapely

from heatwave_econ.config.inputs import OutlinesFile, RegionsFile
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.config.table_files import files_under, is_hidden
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, Naming, Regions, plural
from heatwave_econ.io.sheets import first_of, named_column, plain_name
from heatwave_econ.sources import keys, shapes
from heatwave_econ.sources.us import codes

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

MAX_OUTLINE_BYTES = 2_000_000_000
_KINDS = (".shp", ".gpkg", ".geojson", ".gdb", ".fgb", ".kml", ".gml", ".tab", ".topojson")
_ID_COLUMNS = (REGION, "region_id", "id", "code", "geoid", "fips")
_NAME_COLUMNS = ("name", "namelsad", "name10", "county_name", "region_name", "shapename")
_NO_ID = r"(?i)|-+|-1|-9+|n/a|nan|null|none|\?"
_FILLER = r"(?i)0+|99+|xx+|na|unknown"  # These are no id if repeated; one NA is Namibia.
_MOST_NAMES = 3
_MOST_LEVELS = 6
_BEYOND_ASCII = "[\x80-\xff]"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layer:
    """A layer is a table of outlines. A GeoDataFrame from Python has no `options`."""

    source: str
    options: OutlinesFile | None
    table: GeoDataFrame
    lacks_encoding: bool = False
    """A shapefile that states no encoding is read as Latin-1, which may be wrong."""

    @property
    def section(self) -> str:
        return self.options.key if self.options else self.source

    @property
    def columns(self) -> dict[str, str]:
        """Map each plain name to the file's own spelling."""
        return {
            plain_name(name): name for name in self.table.columns.drop(self.table.geometry.name)
        }

    def text(self, name: str, setting: str = "id_column") -> pd.Series:
        """Return the column that a setting names, as text."""
        plain = named_column(self.columns, name, f"{self.section}.{setting}", self.source)
        text = keys.as_text(self.table[name if name in self.table else self.columns[plain]])
        if self.lacks_encoding and len(doubtful := text[text.str.contains(_BEYOND_ASCII)]):
            doubt = (
                f"{self.source} states no encoding, and as Latin-1 its {name} reads "
                f"{some(doubtful.unique(), 3)}. Set {self.section}.encoding, such as cp1252, "
                "utf-8 or gbk."
            )
            if setting != "name_column":  # Misread ids and parents would match nothing.
                raise InputError(doubt)
            log.warning(doubt)
        return text

    def texts(self) -> dict[str, pd.Series]:
        """Return every column as text, for messages that suggest one."""
        return {name: keys.as_text(self.table[name]) for name in self.columns.values()}

    def names(self, named: str | None, ids: pd.Series) -> pd.Series:
        column = named or first_of(_NAME_COLUMNS, self.columns)
        names = self.text(column, "name_column") if column else ids
        return names.mask(names == "", ids)

    def no_id_column(self) -> InputError:
        if not self.columns:
            return InputError(f"{self.source} has shapes but no ids. A shapefile needs its .dbf.")
        found = some(self.columns.values(), 20)
        return InputError(f"{self.source}: set {self.section}.id_column to one of {found}.")


def read_regions_file(path: Path, options: RegionsFile) -> Regions:
    layer = read_layer(path, options)
    if not (columns := options.id_column or [c for c in _ID_COLUMNS if c in layer.columns][:1]):
        raise layer.no_id_column()
    parts = [layer.text(column) for column in columns]
    parts = [part.mask(part.str.fullmatch(_NO_ID), "") for part in parts]
    ids = keys.joined(parts) if len(parts) > 1 else parts[0]
    names = layer.names(options.name_column, ids)
    is_shared = ids.duplicated(keep=False)
    is_doubtful = is_shared & ((names == ids) | (names.groupby(ids).transform("nunique") > 1))
    is_filler = is_doubtful & ids.str.fullmatch(_FILLER)
    names = names.mask(is_filler & (names == ids), "")
    ids = ids.mask(is_filler, "")
    if len(doubtful := ids[is_doubtful & (ids != "")].unique()):
        log.warning("%s: several outlines have the id %s, and are joined.", path, some(doubtful))
    pieces = pd.DataFrame({REGION: _each_with_an_id(layer, ids, names), "name": names})
    if options.parent_column:
        parents = layer.text(options.parent_column, "parent_column")
        pieces["parent"] = parents.groupby(parents.str.casefold()).transform("first")
    regions = join_outlines(pieces, layer, naming_of(options))
    return replace(regions, aliases=codes.state_aliases(regions.ids))


def read_layer(path: Path, options: OutlinesFile, usual_layer: str | None = None) -> Layer:
    """Read the rows that `where` keeps. Of several layers, take one named with `usual_layer`."""
    layer = _whole_layer(path, options, usual_layer)
    for name, wanted in options.where.items():
        (is_kept,) = keys.rows_where(
            [layer.text(name, "where")], wanted, name, options.key, layer.source
        )
        layer = replace(layer, table=layer.table[is_kept].reset_index(drop=True))
    return layer


def _whole_layer(path: Path, options: OutlinesFile, usual_layer: str | None) -> Layer:
    import geopandas

    lacks_encoding = False
    try:
        if path.suffix.lower() in (".parquet", ".geoparquet"):
            if options.layer or options.encoding:
                unused = "layer" if options.layer else "encoding"
                raise InputError(f"{options.key}.{unused}: GeoParquet has none. Leave it out.")
            _limit(path, [path.stat().st_size])
            table = geopandas.read_parquet(path)
        else:
            files = _files_in(path)
            layers = [
                (name, file)
                for file in _outline_files(path, files)
                for name, kind in geopandas.list_layers(file).to_numpy()
                if not re.search("Point|Line|None|nan", str(kind))
            ]
            name, file = _choose(layers, path, options, usual_layer)
            _refuse_cut_off(Path(file))
            table = geopandas.read_file(
                file, layer=name, encoding=options.encoding, on_invalid="fix"
            )
            if file.lower().endswith(".shp") and not options.encoding:
                stated = f"{file[:-4]}.cpg".lower()
                lacks_encoding = stated not in map(str.lower, files)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{path} is not in {options.encoding or 'the encoding that it states'}. Set "
            f"{options.key}.encoding, such as cp1252 or gbk."
        ) from None
    except (OSError, RuntimeError, ValueError, zipfile.BadZipFile) as error:
        reason = re.split(r";| Set SHAPE_RESTORE", str(error))[0]
        raise InputError(f"{path} cannot be read as outlines: {reason}") from None
    table = table.reset_index(drop=table.index.names == [None])
    return Layer(str(path), options, table, lacks_encoding)


def join_outlines(pieces: pd.DataFrame, layer: Layer, naming: Naming) -> Regions:
    """Join the outlines of each region.

    `pieces` has `region`, `name` and perhaps `parent` and `part`, for each row of the layer.
    """
    outlines, collapsed = shapes.mended(shapes.in_degrees(layer.table.geometry, layer.source))
    is_empty = shapely.is_empty(outlines)
    pieces = pieces.assign(outline=outlines, part=pieces.get("part", pieces[REGION]))
    if (collapsed | is_empty).mean() > 0.5:
        found = some(pieces["part"][collapsed | is_empty])
        raise InputError(f"{layer.source}: {found} have no area. Give each a polygon.")
    for which, what in [(collapsed, "no area, and count as points"), (is_empty, "no shape")]:
        if which.any():
            log.warning("%s: %s have %s.", layer.source, some(pieces["part"][which]), what)
    pieces = pieces[~is_empty].assign(km2=shapes.square_km(outlines[~is_empty]))
    if "parent" in pieces:
        _require_one_parent(pieces, layer)

    pieces = pieces.sort_values(["km2", "part"], ascending=False)
    is_shared = pieces[REGION].duplicated(keep=False)
    table = pieces.drop_duplicates(REGION).set_index(REGION).sort_index()
    for region, group in pieces[is_shared].groupby(REGION):
        names = group["name"].unique()
        table.at[region, "name"] = " + ".join(names) if len(names) <= _MOST_NAMES else region
        table.at[region, "outline"] = shapely.union_all(group["outline"].to_numpy())
    _refuse_nested(table["outline"], layer)
    made_up = pieces[pieces[REGION].isin(pieces[REGION][pieces["part"] != pieces[REGION]])]
    latitude, longitude = shapes.centres(table["outline"].to_numpy())
    regions = Regions(
        ids=pd.Index(table.index.tolist(), dtype=str),
        names=table["name"].to_numpy(object),
        parents=table["parent"].to_numpy(object) if "parent" in table else None,
        latitude=latitude,
        longitude=longitude,
        outlines=table["outline"].to_numpy(),
        naming=naming,
        parts={
            str(region): group.groupby("part", sort=False)["km2"].sum().to_dict()
            for region, group in made_up.groupby(REGION)
        },
    )
    return _within_bounds(regions, layer.options) if layer.options else regions


def _within_bounds(regions: Regions, options: OutlinesFile) -> Regions:
    """Keep the regions whose centres lie east, west, north or south of the lines given."""
    listed, bounds = regions.tidy().fillna({"parent": ""}).set_index(regions.ids), []
    for setting, degrees, lies_beyond in [
        ("east_of", "longitude", operator.gt),
        ("west_of", "longitude", operator.lt),
        ("north_of", "latitude", operator.gt),
        ("south_of", "latitude", operator.lt),
    ]:
        if (line := getattr(options, setting)) is None:
            continue
        centres = getattr(regions, degrees)
        if not (is_kept := lies_beyond(centres, line)).any():
            raise InputError(
                f"{options.key}.{setting} leaves no region: their centres lie from "
                f"{centres.min():.1f} to {centres.max():.1f}. West and south are negative."
            )
        regions = regions.take(is_kept)
        negative, positive = "WE" if degrees == "longitude" else "SN"
        side = negative if line < 0 else positive
        bounds.append(f"{setting.replace('_', ' ')} {abs(line):g}°{side}")
    kept = {region: parts for region, parts in regions.parts.items() if region in regions.ids}
    others = listed.index.difference(regions.ids)
    outside = {*others, *(part for region in others for part in regions.parts.get(region, ()))}
    return replace(
        regions,
        parts=kept,
        bounds=" and ".join(bounds),
        out_of_bounds=sorted(outside),
        names_out_of_bounds={r: (listed.at[r, "name"], listed.at[r, "parent"]) for r in others},
    )


def _files_in(path: Path) -> list[str]:
    """List, as GDAL names them, the files of a zip or a folder, or a file and its companions."""
    if path.suffix.lower() == ".zip":
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path} is not a whole zip file. Download it again.")
        with zipfile.ZipFile(path) as archive:
            sizes = {PurePath(member.filename): member.file_size for member in archive.infolist()}
        root = f"/vsizip/{path.absolute()}"
    elif _is_folder(path):
        shown = (name for name in files_under(path) if not is_hidden(name))
        sizes = {name: (path / name).stat().st_size for name in shown}
        root = str(path)
    else:
        _limit(path, [path.stat().st_size])
        return [str(file) for file in path.parent.iterdir() if file.stem == path.stem]
    _limit(path, sizes.values())
    members = {part for member in sizes for part in (member, member.parent)}
    return sorted(f"{root}/{member.as_posix()}" for member in members if not is_hidden(member))


def _outline_files(path: Path, files: list[str]) -> list[str]:
    """Choose what GDAL is to open. A zip or a folder may hold its outlines at any depth."""
    if path.suffix.lower() != ".zip" and not _is_folder(path):
        return [str(path)]
    found = [file for file in files if file.lower().endswith(_KINDS)]
    return found or [file for file in files if file.endswith(".json")]


def _is_folder(path: Path) -> bool:
    return path.is_dir() and path.suffix.lower() != ".gdb"


def _refuse_cut_off(file: Path) -> None:
    """GDAL reads the lost end of a shapefile as rows without a shape. Its header has its length."""
    if file.suffix.lower() == ".shp" and file.is_file():
        with file.open("rb") as stream:
            if 2 * int.from_bytes(stream.read(28)[24:]) > file.stat().st_size:
                raise InputError(f"{file} is cut off. Download or copy it again.")


def _limit(path: Path, sizes: Iterable[int]) -> None:
    if sum(sizes) > MAX_OUTLINE_BYTES:
        raise InputError(f"{path} is over the limit of 2 GB. Use simplified outlines.")


def _choose(
    layers: list[tuple[str, str]], path: Path, options: OutlinesFile, usual_layer: str | None
) -> tuple[str, str]:
    if not layers:
        raise InputError(f"{path} holds no polygons. Give a shapefile, GeoPackage or GeoJSON.")
    chosen = [layer for layer in layers if options.layer in (None, layer[0])]
    if len(chosen) > 1 and usual_layer:  # A TopoJSON may hold counties, states and the nation.
        chosen = [layer for layer in chosen if usual_layer in layer[0].lower()]
    if len(chosen) != 1:
        found = some((name for name, _ in layers), 20)
        raise InputError(f"{path}: set {options.key}.layer to one of its layers: {found}.")
    return chosen[0]


def _each_with_an_id(layer: Layer, ids: pd.Series, names: pd.Series) -> pd.Series:
    """Keep outlines without an id apart, so that the panel lists each as lacking an outcome."""
    if not (lacks := ids == "").any():
        return ids
    if lacks.all():
        raise layer.no_id_column()
    called = names.mask(names == "", "outline")
    called += (" " + (ids.index.to_series() + 1).astype(str)).where(
        called.duplicated(keep=False), ""
    )
    length = ids[~lacks].str.len().median()
    texts = layer.texts()
    better = [n for n, text in texts.items() if text.is_unique and (text.str.len() == length).all()]
    hint = f" Each has one in {some(better, 3)}: see regions.id_column." if better else ""
    log.warning(
        "%s: %s have no id, so match no outcome.%s", layer.source, some(called[lacks], 10), hint
    )
    return ids.mask(lacks, "no id: " + called)


def _refuse_nested(outlines: pd.Series, layer: Layer) -> None:
    """Refuse a file with several levels, which would count the same land more than once."""
    if not (nested := shapes.nested(outlines.to_numpy())):
        return
    whole, parts = next(iter(nested.items()))
    remedy = "Keep the rows of one level."
    if layer.options:
        levels = [
            f"{name} ({some(sorted(text.unique()), _MOST_LEVELS)})"
            for name, text in layer.texts().items()
            if 1 < text.nunique() <= _MOST_LEVELS
        ]
        remedy = f"Keep one level with {layer.section}.where"
        remedy += f", perhaps by {some(levels, 3)}." if levels else "."
    raise InputError(
        f"{layer.source}: {some(outlines.index[list(nested)])} contain other outlines, as "
        f"{outlines.index[whole]} does {some(outlines.index[parts], 3)}. {remedy}"
    )


def _require_one_parent(pieces: pd.DataFrame, layer: Layer) -> None:
    if len(orphans := pieces[REGION][pieces["parent"] == ""]):
        raise InputError(f"{layer.source}: {some(orphans)} have no parent. Give each one.")
    parents = pieces.drop_duplicates([REGION, "parent"])
    if len(shared := parents[REGION][parents[REGION].duplicated()]):
        found = some(parents["parent"][parents[REGION] == shared.iloc[0]], 3)
        raise InputError(
            f"{layer.source}: the id {shared.iloc[0]} is used in {found}. If ids repeat from "
            f"parent to parent, list both columns in {layer.section}.id_column."
        )


def naming_of(options: RegionsFile | ReadyFeatures) -> Naming:
    """Name the regions. The parent's column may give a word for it: `STATE_NAME` holds states."""
    unit, column = options.unit or Naming().unit, plain_name(options.parent_column)
    in_column = (word for word in keys.PLACE_WORDS if word in column and word != unit)
    parent = options.parent_unit or next(in_column, Naming().parent)
    return Naming(
        unit=unit,
        units=options.units or plural(unit),
        parent=parent,
        parents=options.parent_units or plural(parent),
    )
