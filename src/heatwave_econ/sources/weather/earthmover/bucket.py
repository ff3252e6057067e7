"""Read one snapshot of the store, anonymously, once it proves to be laid out as expected."""

import asyncio
import re
import warnings
from collections.abc import Awaitable, Callable, Iterable
from typing import Any
from urllib.parse import urlsplit

import icechunk
import numpy as np
import pandas as pd
import xarray as xr
import zarr.api.asynchronous

from heatwave_econ.config.locations import without_secrets
from heatwave_econ.config.weather import OpenEra5Weather
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.download import retrying
from heatwave_econ.sources.weather.earthmover.layout import Layout, Tile

GROUP = "single/temporal"
_AXES = ("valid_time", "latitude", "longitude")
_UNITS = {"t2m": "K", "d2m": "K", "tp": "m"}
_LEAST_CHUNK_HOURS, _MOST_CHUNK_CELLS = 24 * 7, 10_000
_LASTING = re.compile(r"AccessDenied|NoSuch|Redirect|doesn't exist|not found|v2 format")
_HOUR = np.timedelta64(1, "h")


class Bucket:
    def __init__(self, options: OpenEra5Weather, snapshot: str | None, fields: Iterable[str]):
        """Open the store at `snapshot`, or at the newest if that is None."""
        self._options, self._address = options, without_secrets(options.url)
        icechunk.set_logs_filter("off")  # Each fault that lasts gets one message.
        warnings.filterwarnings("ignore", "Numcodecs codecs are not in the Zarr")
        repository = self._ask("open", self._open)
        self.newest: str = self._ask("open", lambda: repository.lookup_branch_async("main"))
        self._snapshot = snapshot or self.newest
        self._store = self._ask(
            "open the snapshot of",
            lambda: repository.readonly_session_async(snapshot_id=self._snapshot),
        ).store
        self._arrays = {name: self._require(name) for name in (*_AXES, *fields)}
        self.layout = self._read_layout(list(fields))

    def read(self, field: str, chunk: int, tile: Tile) -> np.ndarray:
        """Read one chunk as `[hour, row, column]`, with NaN where the store has nothing."""
        array = self._arrays[field]
        ranges = self.layout.hours_of(chunk), *self.layout.cells_of(tile)
        where = tuple(slice(part.start, part.stop) for part in ranges)
        values = self._ask(f"read {field} from", lambda: array.getitem(where))
        is_fill = values == array.metadata.fill_value
        # If the fill value is zero, an hour without rain has it too.
        if field == "tp" and array.metadata.fill_value == 0 and not is_fill.all():
            return values
        return np.where(is_fill, np.nan, values)

    def require_sound(self, field: str, hours: range) -> None:
        """The publisher flags each hour that it could not fill."""
        if (status := self._find(f"status/{field}")) is not None:
            flags = self._whole(status)[hours.start : hours.stop]
            if flags.any():
                raise InputError(
                    f"{self._address} flags {field} as unsound at "
                    f"{self.layout.stamp(hours[np.flatnonzero(flags)[0]]):%Y-%m-%d %H:%M} UTC. "
                    "Study other years, or use the dataset era5."
                )

    async def _open(self) -> icechunk.Repository:
        url = urlsplit(self._address)
        bucket, _, prefix = url.path.strip("/").partition("/")
        storage = icechunk.s3_storage(
            bucket=bucket,
            prefix=prefix,
            region=self._options.region,
            endpoint_url=f"{url.scheme}://{url.netloc}",
            allow_http=url.scheme == "http",
            force_path_style=True,
            anonymous=True,
        )
        config = icechunk.RepositoryConfig(
            # `_ask` retries. No cache may hold on to a spoilt reply.
            storage=icechunk.StorageSettings(retries=icechunk.StorageRetriesSettings(max_tries=1)),
            caching=icechunk.CachingConfig(num_bytes_chunks=0),
            manifest=icechunk.ManifestConfig(icechunk.ManifestPreloadConfig(max_total_refs=0)),
        )
        return await icechunk.Repository.open_async(storage, config)

    def _ask[Answer](self, what: str, request: Callable[[], Awaitable[Answer]]) -> Answer:
        async def in_time() -> Answer:
            return await asyncio.wait_for(request(), self._options.timeout_seconds)

        def is_passing(error: BaseException) -> bool:
            return isinstance(error, Exception) and not _LASTING.search(_reason(error))

        try:
            return retrying(self._options, is_passing)(lambda: asyncio.run(in_time()))
        except Exception as error:  # The client and the codecs raise all kinds.
            reason = _reason(error)
            if is_passing(error):
                remedy = "Check the network, and run again; what has arrived is kept."
            elif "snapshot" in what:
                remedy = (
                    f"If {self._snapshot} has expired, set weather.snapshot to the newest, "
                    f"{self.newest}; all years are then fetched again."
                )
            else:
                remedy = "Check weather.url and weather.region."
            raise InputError(f"Could not {what} {self._address} ({reason}). {remedy}") from None

    def _find(self, name: str) -> Any:
        async def find() -> Any:
            if await self._store.exists(f"{GROUP}/{name}/zarr.json"):
                path = f"{GROUP}/{name}"
                return await zarr.api.asynchronous.open_array(
                    store=self._store, path=path, mode="r"
                )
            return None

        return self._ask(f"open {name} in", find)

    def _require(self, name: str) -> Any:
        if (array := self._find(name)) is None:
            raise self._differs(f"it has no {GROUP}/{name}")
        return array

    def _whole(self, array: Any) -> np.ndarray:
        return self._ask(f"read {array.basename} from", lambda: array.getitem(...))

    def _read_layout(self, fields: list[str]) -> Layout:
        times, latitude, longitude = (self._whole(self._arrays[axis]) for axis in _AXES)
        units = str(self._arrays["valid_time"].attrs.get("units"))
        try:
            stamps = xr.decode_cf(xr.Dataset({"t": ("t", times, {"units": units})})).indexes["t"]
        except ValueError:
            stamps = None
        if not isinstance(stamps, pd.DatetimeIndex) or set(np.diff(stamps) / _HOUR) != {1}:
            raise self._differs("valid_time does not go hour by hour")
        step = 360 / len(longitude)
        for axis, expected in (
            (latitude, np.linspace(90, -90, round(180 / step) + 1)),
            (longitude, np.arange(len(longitude)) * step),
        ):
            if axis.shape != expected.shape or not np.allclose(axis, expected, atol=1e-4):
                raise self._differs("its grid does not run from 90 to -90 and from 0 to 360")
        chunks = self._arrays[fields[0]].chunks
        for field in fields:
            array = self._arrays[field]
            shape = (len(times), len(latitude), len(longitude))
            if array.metadata.dimension_names != _AXES or array.shape != shape:
                raise self._differs(f"{field} is not by {', '.join(_AXES)}")
            if array.dtype.kind != "f" or {"scale_factor", "add_offset"} & set(array.attrs):
                raise self._differs(f"{field} is packed")
            if (unit := array.attrs.get("units")) != _UNITS[field]:
                raise self._differs(f"{field} is in {unit}, not {_UNITS[field]}")
            is_series = chunks[0] >= _LEAST_CHUNK_HOURS and np.prod(chunks[1:]) <= _MOST_CHUNK_CELLS
            if array.chunks != chunks or not is_series:
                raise self._differs(f"{field} is in chunks of {array.chunks}")
        return Layout(
            snapshot=self._snapshot,
            first_hour=stamps[0].to_pydatetime(),
            hours=len(stamps),
            step=step,
            chunk_hours=chunks[0],
            chunk_rows=chunks[1],
            chunk_columns=chunks[2],
        )

    def _differs(self, how: str) -> InputError:
        return InputError(
            f"{self._address} is not laid out as this release expects: {how}. Nothing was "
            "fetched. Set weather.snapshot to an earlier one, or use the dataset era5."
        )


def _reason(error: Exception) -> str:
    """Give the client's message, without its drawing of where in its source the fault arose."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    lines = str(error).strip(" x×").splitlines() or [type(error).__name__]
    deepest_cause = [line.partition("> ")[2] for line in lines[1:] if line.startswith("  `->")]
    return ": ".join(dict.fromkeys([lines[0], *deepest_cause]))
