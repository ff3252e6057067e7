"""Gridded files are refused if they are cut off, unfinished or of another format."""

import os
import shutil
import zipfile

import netCDF4
import numpy as np
import pytest
from support.weather_inputs import (
    AXES,
    DATES,
    assert_holds,
    save,
    staged,
    weather,
)

from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.weather.classic_netcdf import declared_bytes

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated")
GRID = weather()[["tmax", "tmin"]]
PACKED = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 10.0, "_FillValue": -32767}


@pytest.mark.parametrize(
    "kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF3_64BIT_DATA", "NETCDF4"]
)
@pytest.mark.parametrize("unlimited", [[], ["time"]])
def test_a_cut_off_file_is_refused(tmp_path, kind, unlimited):
    path = tmp_path / "in.nc"
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.title = "odd"
        for name, values in {**GRID.coords, "time": np.arange(len(DATES))}.items():
            file.createDimension(name, None if name in unlimited else len(values))
            file.createVariable(name, "f8", name)[:] = np.asarray(values)
        file["time"].units = "days since 1998-1-1"
        for name in GRID:
            file.createVariable(name, "f4", AXES)[:] = GRID[name].values
    assert_holds(staged(tmp_path), GRID)
    size = path.stat().st_size
    assert declared_bytes(path) == (0 if kind == "NETCDF4" else size)
    for length in (size - 4, size // 2, 30):
        os.truncate(path, length)
        with pytest.raises(InputError, match="cut off"):
            staged(tmp_path)


def test_zero_bytes_in_a_packed_file_are_no_temperature(tmp_path):
    """A download may take its whole size at once, and then stop."""
    save(tmp_path, GRID, encoding=dict.fromkeys(GRID, PACKED))
    with netCDF4.Dataset(tmp_path / "in0.nc", "a") as file:
        file.set_auto_maskandscale(False)
        file["tmax"][900:] = 0
    with pytest.raises(InputError, match=r"unfinished.*would read as 10"):
        staged(tmp_path)


def test_a_store_too_large_for_the_disk_is_not_begun(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match="Make room"):
        staged(save(tmp_path, GRID))


def test_values_never_written_are_missing(tmp_path):
    save(tmp_path, GRID[["tmax"]])
    with netCDF4.Dataset(tmp_path / "in0.nc", "a") as file:
        file.createVariable("tmin", "f4", AXES)[:-2] = GRID["tmin"].values[:-2]
    with pytest.raises(InputError, match="no tmin anywhere on 2000-12-30, 2000-12-31"):
        staged(tmp_path)


def test_absent_zarr_chunks_never_read_as_a_temperature(tmp_path):
    plain = {"fill_value": np.nan}
    for packing, message in ((plain, "no tmax anywhere on 1998-01-06"), (PACKED, "cut off: 1 of")):
        encoding = {"tmax": {**packing, "chunks": (5, 3, 4)}}
        GRID.sel(time="1998").to_zarr(tmp_path / "in.zarr", mode="w", encoding=encoding)
        shutil.rmtree(tmp_path / "in.zarr/tmax/c/1")
        with pytest.raises(InputError, match=message):
            staged(tmp_path, years=(1998, 1998))


def test_another_format_under_the_name_is_told(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.nc", "w") as archive:
        archive.writestr("data_0.nc", bytes(GRID.to_netcdf()))
    with pytest.raises(InputError, match=r"zip archive.*Unpack"):
        staged(tmp_path)
    for start, message in {
        b"GRIB": "is GRIB",
        b"<html>": "web page",
        b"": "cannot be read",
    }.items():
        (tmp_path / "in.nc").write_bytes(start)
        with pytest.raises(InputError, match=message):
            staged(tmp_path)
