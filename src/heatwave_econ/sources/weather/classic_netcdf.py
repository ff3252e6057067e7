"""Find how long a classic NetCDF file should be. The library reads zeros past its real end."""

import math
from pathlib import Path
from typing import BinaryIO

_BYTES_OF_TYPE = (0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8)


def declared_bytes(path: Path) -> int:
    """Return where the last value ends by the header, or 0 for a file of another format."""
    with path.open("rb") as file:
        magic = file.read(4)
        if magic not in (b"CDF\x01", b"CDF\x02", b"CDF\x05"):
            return 0
        try:
            return _Header(file, version=magic[3]).end_of_values()
        except (IndexError, OverflowError) as error:
            raise ValueError("its header is broken") from error


class _Header:
    def __init__(self, file: BinaryIO, version: int) -> None:
        self._file = file
        self._count_bytes, self._offset_bytes = {1: (4, 4), 2: (4, 8), 5: (8, 8)}[version]

    def end_of_values(self) -> int:
        records = self._count()
        lengths = []
        for _ in self._entries():
            self._skip_text()
            lengths.append(self._count())
        self._skip_attributes()
        fixed_ends, by_record = [0], []
        for _ in self._entries():
            self._skip_text()
            shape = [lengths[self._count()] for _ in range(self._count())]
            self._skip_attributes()
            size = _BYTES_OF_TYPE[self._number(4)] * math.prod(filter(None, shape))
            self._count()  # This is the size again, but capped at 4 GB.
            start = self._number(self._offset_bytes)
            if shape[:1] == [0]:
                by_record.append((start, size))
            else:
                fixed_ends.append(start + size)
        is_streamed = records == 256**self._count_bytes - 1
        if not by_record or not records or is_streamed:
            return max(fixed_ends)
        sizes = [size for _, size in by_record]
        record = sum(map(_padded, sizes)) if len(sizes) > 1 else sizes[0]
        return max(start + size for start, size in by_record) + (records - 1) * record

    def _number(self, size: int) -> int:
        if len(read := self._file.read(size)) < size:
            raise IndexError
        return int.from_bytes(read)

    def _count(self) -> int:
        return self._number(self._count_bytes)

    def _entries(self) -> range:
        self._number(4)  # This tags the kind of list.
        return range(self._count())

    def _skip_text(self, item_bytes: int = 1) -> None:
        self._file.seek(_padded(self._count() * item_bytes), 1)

    def _skip_attributes(self) -> None:
        for _ in self._entries():
            self._skip_text()
            self._skip_text(_BYTES_OF_TYPE[self._number(4)])


def _padded(size: int) -> int:
    return size + -size % 4
