"""Fetch a public file whole, and keep it only if it is data. All downloads share the retries."""

import zipfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import requests
from filelock import FileLock
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_random_exponential,
)
from tqdm import tqdm

from heatwave_econ.config.locations import without_secrets
from heatwave_econ.config.weather import Downloads
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.records import Record
from heatwave_econ.io.files import atomically, read_record

MAX_DOWNLOAD_BYTES = 5_000_000_000
GIVE_UP_SECONDS = 60
"""A site that does not answer is tried again only if that try would end within this time."""
_CONNECT_SECONDS = 10  # Each of a host's addresses gets this long.
_LONGEST_WAIT_SECONDS = 300
_BLOCKED = "The site may block this network, as some do to cloud servers. Run on another network"


class NotData(Exception):
    """The reply claims success but is something else, such as a maintenance page."""


class _NoAnswer(requests.RequestException):
    """The connection failed or fell silent before the first megabyte of the file."""


def is_passing_status(status: int) -> bool:
    return status in (408, 429) or status >= 500


def retrying(options: Downloads, is_passing: Callable[[BaseException], bool]) -> Retrying:
    return Retrying(
        retry=retry_if_exception(is_passing),
        stop=stop_after_attempt(options.retries + 1),
        wait=lambda state: max(wait_random_exponential(max=60)(state), _wait_asked_for(state)),
        reraise=True,
    )


def sole_writer(folder: Path) -> AbstractContextManager[object]:
    """Wait until no other job fetches into `folder`. A killed job's lock ends with it."""
    folder.mkdir(parents=True, exist_ok=True)
    return FileLock(folder / ".lock")


def fetch_all[Item](
    fetch: Callable[[Item], object], items: Sequence[Item], at_once: int, doing: str
) -> None:
    """Fetch the items, `at_once` at a time, behind a progress bar."""
    fetched = in_parallel(fetch, items, at_once, io_bound=True)
    list(tqdm(fetched, doing, len(items), delay=2, leave=False))


def read_kept[RecordType: Record](kind: type[RecordType], path: Path) -> RecordType | None:
    """Read a record that lies among the downloads, or return None if it is absent."""
    try:
        return read_record(kind, path) if path.exists() else None
    except InputError:
        raise
    except ValueError, AttributeError:
        raise InputError(f"{path} is damaged. Delete it, and it will be made again.") from None


def download(
    url: str,
    path: Path,
    options: Downloads,
    check: Callable[[Path], object] | None = None,
    if_not_found: str = "Check the address",
    *,
    has_answered: bool = False,
) -> None:
    """Put `url` at `path`, unless that is already there. `check` may raise `NotData`.

    Silence gets every retry only from a site that `has_answered`. Any other may be blocking us.
    """
    if path.exists():
        return
    retry = usual = retrying(options, _is_passing)
    if not has_answered:
        retry = usual.copy(stop=lambda state: usual.stop(state) or _has_been_silent_too_long(state))
    try:
        with atomically(path) as scratch:
            retry(_fetch, url, scratch, path.suffix, options, check)
    except (OSError, NotData, ValueError) as error:
        raise InputError(
            f"Could not download {without_secrets(url)}: {_reason(error)}. "
            f"{_remedy(error, if_not_found)}, or save the file by hand as {path}"
        ) from None


def _fetch(
    url: str, scratch: Path, suffix: str, options: Downloads, check: Callable[[Path], object] | None
) -> None:
    seconds = options.timeout_seconds
    timeout = min(seconds, _CONNECT_SECONDS), seconds
    with scratch.open("wb") as file:
        try:
            with requests.get(url, stream=True, timeout=timeout) as reply:
                reply.raise_for_status()
                for chunk in reply.iter_content(2**20):
                    file.write(chunk)
                    if file.tell() + (reply.raw.length_remaining or 0) > MAX_DOWNLOAD_BYTES:
                        raise InputError("it is over the limit of 5 GB")
        except (requests.ConnectionError, requests.Timeout) as error:
            if file.tell():
                raise
            is_silent = isinstance(error, requests.ReadTimeout)
            raise _NoAnswer(
                f"no answer within timeout_seconds, {seconds:g}" if is_silent else _reason(error)
            ) from None
    _require_data(scratch, suffix)
    if check:
        check(scratch)


def _require_data(scratch: Path, suffix: str) -> None:
    with scratch.open("rb") as file:
        start = file.read(1000).lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    is_xml = suffix.lower() in (".gml", ".kml") and b"<html" not in start
    is_markup = start.startswith(b"<") and not is_xml
    is_json = start.startswith(b"{") and b'"error' in start and b'"features"' not in start
    is_one_line = len(start) < 900 and len(start.splitlines()) < 2 and b'"features"' not in start
    if is_markup or is_json or is_one_line:
        raise NotData("the reply is an error page, not data")
    if suffix.lower() in (".zip", ".xlsx") and not zipfile.is_zipfile(scratch):
        raise NotData("the reply is not a whole zip file")


def _status(error: BaseException) -> int | None:
    is_refusal = isinstance(error, requests.HTTPError)
    return getattr(getattr(error, "response", None), "status_code", None) if is_refusal else None


def _is_passing(error: BaseException) -> bool:
    if status := _status(error):
        return is_passing_status(status)
    # Requests' faults of the address are ValueErrors too.
    is_lasting = isinstance(error, ValueError | requests.TooManyRedirects)
    return isinstance(error, requests.RequestException | NotData) and not is_lasting


def _has_been_silent_too_long(state: RetryCallState) -> bool:
    assert state.outcome and state.seconds_since_start is not None
    next_try = (state.seconds_since_start - state.idle_for) / state.attempt_number
    next_end = state.seconds_since_start + state.upcoming_sleep + next_try
    return isinstance(state.outcome.exception(), _NoAnswer) and next_end > GIVE_UP_SECONDS


def _wait_asked_for(state: RetryCallState) -> int:
    reply = getattr(state.outcome and state.outcome.exception(), "response", None)
    seconds = "" if reply is None else reply.headers.get("Retry-After", "")
    return min(int(seconds), _LONGEST_WAIT_SECONDS) if seconds.isdecimal() else 0


def _remedy(error: Exception, if_not_found: str) -> str:
    if isinstance(error, _NoAnswer) or _status(error) == 403:
        return _BLOCKED
    if _is_passing(error):
        return "Run again later"
    if isinstance(error, requests.RequestException | ValueError):
        return if_not_found if _status(error) == 404 else "Check the address"
    return "Check the disk"


def _reason(error: Exception) -> str:
    """Say what went wrong in our own words, because Requests' quote the URL with any key in it."""
    if status := _status(error):
        return f"the server answered {status}"
    if isinstance(error, InputError | NotData | _NoAnswer):
        return str(error).rstrip(".")
    if isinstance(error, requests.RequestException | ValueError):
        return f"the connection failed ({type(error).__name__})"
    return str(getattr(error, "strerror", error))
