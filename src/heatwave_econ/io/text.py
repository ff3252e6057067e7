"""Bytes as text."""

from charset_normalizer import CharsetMatch, from_bytes


def best_reading(data: bytes | bytearray, encodings: list[str]) -> CharsetMatch | None:
    """As UTF-8 if they can be that. Nothing, if they are text in none of `encodings`."""
    matches = from_bytes(data, cp_isolation=encodings, threshold=1)
    return min(matches, key=lambda match: match.encoding != "utf_8", default=None)
