"""Write an Icechunk store laid out as Earthmover's ERA5 is, and serve it as S3 on loopback."""

import re
import warnings
from itertools import product
from pathlib import Path
from urllib.parse import unquote

import icechunk
import numpy as np
import pandas as pd
import zarr
from zarr.codecs.numcodecs import PCodec

from support.server import Refusal, Reply, Server

GROUP, AXES = "single/temporal", ("valid_time", "latitude", "longitude")
UNITS = {"t2m": "K", "d2m": "K", "tp": "m"}


def write_store(folder, hourly, step=0.25, chunks=(8736, 12, 12), fill=np.nan):
    """Write a global store that holds only `hourly`, which are datasets of whole tiles."""
    warnings.filterwarnings("ignore", "Numcodecs codecs")
    icechunk.set_logs_filter("error")
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage(str(folder)))
    session = repository.writable_session("main")
    group = zarr.create_group(session.store, path=GROUP)
    times = hourly[0].indexes["valid_time"]
    axes = {
        "valid_time": ((times - pd.Timestamp("1940")) // pd.Timedelta(hours=1)).to_numpy(np.int32),
        "latitude": np.linspace(90, -90, round(180 / step) + 1),
        "longitude": np.arange(0, 360, step),
    }
    for name, values in axes.items():
        group.create_array(name, data=values, dimension_names=[name])
    group["valid_time"].attrs["units"] = "hours since 1940-01-01"
    for field in hourly[0]:
        array = group.create_array(
            field,
            shape=tuple(map(len, axes.values())),
            chunks=chunks,
            dtype="f4",
            fill_value=fill,
            serializer=PCodec(level=1),
            compressors=None,
            dimension_names=AXES,
            attributes={"units": UNITS[field]},
        )
        group.create_array(f"status/{field}", data=np.zeros(len(times), "u1"))
        for patch in hourly:
            row, column = (
                np.flatnonzero(axes[axis] == patch[axis].item(0))[0] for axis in AXES[1:]
            )
            values, (_, height, width) = patch[field].to_numpy(), chunks
            # Write tile by tile, because older Zarr hands the codec views, which it refuses.
            for y, x in product(
                range(0, values.shape[1], height), range(0, values.shape[2], width)
            ):
                tile = values[:, y : y + height, x : x + width].copy()
                array[:, row + y : row + y + height, column + x : column + x + width] = tile
    return session.commit("ERA5")


def change_store(folder, change):
    """Commit what `change` does to the group, and return the new snapshot."""
    repository = icechunk.Repository.open(icechunk.local_filesystem_storage(str(folder)))
    session = repository.writable_session("main")
    change(zarr.open_group(session.store, path=GROUP))
    return session.commit("Revise")


class Bucket(Server):
    """Serve as much of S3 as an anonymous reader uses."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.address = Path(folder), f"{self.url}/era5/icechunkV2"
        self.faulty = "/chunks/"

    def chunks_sent(self):
        return [path for path in self.seen if "/chunks/" in path]

    def answer(self, path, headers, body):
        if "Authorization" in headers:
            raise Refusal("The request is signed.", 403)
        file = self.folder / unquote(path).removeprefix("/era5/icechunkV2/")
        if not (path.startswith("/era5/icechunkV2/") and file.is_file()):
            raise Refusal("The specified key does not exist.", 404)
        data, tag = file.read_bytes(), {"ETag": '"1"'}
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", headers.get("Range", ""))):
            return Reply(data, 200, tag)
        start, stop = int(asked[1]), min(int(asked[2] or len(data)) + 1, len(data))
        sent = {"Content-Range": f"bytes {start}-{stop - 1}/{len(data)}"}
        return Reply(data[start:stop], 206, tag | sent)

    def refusal(self, status, message):
        code = {403: "AccessDenied", 404: "NoSuchKey", 503: "SlowDown"}.get(status, "InternalError")
        return f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()
