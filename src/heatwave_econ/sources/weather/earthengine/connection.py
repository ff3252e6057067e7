"""A connection to Earth Engine signs in, retries, slows down, and explains faults that last."""

import os
import re
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ee
import httplib2
import requests
from google.auth.exceptions import GoogleAuthError, TransportError
from google.oauth2.credentials import Credentials
from googleapiclient.errors import Error as ClientError
from tqdm import tqdm

from heatwave_econ.config.weather import EarthEngineWeather
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.download import NotData, is_passing_status, retrying

_TOO_HEAVY = re.compile(
    r"memory|timed out|deadline|too complex|too large|request size|payload size|aggregations",
    re.IGNORECASE,
)
_FAULTS = (ee.EEException, ClientError, GoogleAuthError, OSError, NotData)
_NO_PROJECT = "Earth Engine needs a Cloud project. Set weather.project or EARTHENGINE_PROJECT."
_SIGN_IN = "Run `earthengine authenticate`, or set weather.key_file to a service account's key."
_RESTRICTED = (
    "The project has used its month's Earth Engine quota and is in Restricted Mode. "
    "Going on, one request at a time."
)


class TooHeavy(Exception):
    """The service could do it in smaller parts."""


class _NoAnswer(OSError):
    """The message names only the host, because Requests' own quote the whole address."""


class _Stalled(_NoAnswer):
    pass


class Connection:
    def __init__(self, options: EarthEngineWeather) -> None:
        self.options = options
        self._slots = threading.Condition()
        self._allowed, self._in_flight = options.parallel_requests, 0
        self._is_restricted = False
        self._credentials: Any = None
        self._project: str | None = None
        # The client's look-up of deprecated assets has no timeout of its own.
        socket.setdefaulttimeout(options.timeout_seconds)
        ee.data.setMaxRetries(0)  # `ask` retries, by one policy for every kind of fault.
        self.ask("sign in", self._sign_in)

    def ask[Answer](
        self,
        what: str,
        request: Callable[[], Answer],
        *,
        can_split: bool = False,
        split_if_stalled: bool = False,
    ) -> Answer:
        """Make a request. One that the caller can split raises `TooHeavy` if that would help."""

        def wants_split(error: BaseException) -> bool:
            is_stalled = isinstance(error, _Stalled)
            return split_if_stalled if is_stalled else can_split and _is_heavy(error)

        try:
            retry = retrying(self.options, lambda e: _is_passing(e) and not wants_split(e))
            return retry(self._in_turn, request, wants_split)
        except _FAULTS as error:
            if wants_split(error):
                raise TooHeavy from None
            raise InputError(self._explained(what, error)) from None

    def request(
        self, uri: str, method: str = "GET", body: Any = None, headers: Any = None, **_: Any
    ) -> tuple[httplib2.Response, bytes]:
        """Act as the client's transport, since its own has no timeout until it has signed in."""
        timeout, host = self.options.timeout_seconds, urlsplit(uri).netloc.rpartition("@")[2]
        try:
            reply = requests.request(method, uri, data=body, headers=headers, timeout=timeout)
        except requests.ReadTimeout:
            raise _Stalled(f"{host} was silent for {timeout:g} s") from None
        except requests.RequestException as error:
            raise _NoAnswer(f"the connection to {host} failed: {type(error).__name__}") from None
        if reply.ok and reply.content.lstrip().startswith(b"<"):
            raise NotData(f"{host} sent a web page, not data")
        # The header is left out, because the client would warn of it again.
        kept = {k: v for k, v in reply.headers.items() if "parallelism_restricted=true" not in v}
        if len(kept) < len(reply.headers):
            self._restrict()
        response = httplib2.Response({**kept, "status": reply.status_code})
        response.reason = reply.reason
        return response, reply.content

    def _in_turn[Answer](
        self, request: Callable[[], Answer], wants_split: Callable[[BaseException], bool]
    ) -> Answer:
        """Wait for a slot. Being told to send fewer costs no retry while fewer can be sent."""
        while True:
            with self._slots:
                self._slots.wait_for(lambda: self._in_flight < self._allowed)
                self._in_flight += 1
                allowed = self._allowed
            try:
                return request()
            except _FAULTS as error:
                if _status(error) != 429:
                    raise
                if "restricted mode" in str(error).lower():
                    self._restrict()
                with self._slots:
                    self._allowed = min(self._allowed, max(1, allowed // 2))
                if allowed == 1 or wants_split(error):
                    raise
            finally:
                with self._slots:
                    self._in_flight -= 1
                    self._slots.notify_all()

    def _restrict(self) -> None:
        with self._slots:
            if not self._is_restricted:
                tqdm.write(_RESTRICTED, file=sys.stderr)
            self._allowed, self._is_restricted = 1, True

    def _sign_in(self) -> None:
        self._credentials = credentials = _find_credentials(self.options.key_file)
        self._project = (
            self.options.project
            or os.environ.get("EARTHENGINE_PROJECT")
            or credentials.quota_project_id
            or getattr(credentials, "project_id", None)
        )
        if not self._project:
            raise InputError(_NO_PROJECT)
        ee.Initialize(credentials, self.options.url, http_transport=self, project=self._project)

    def _explained(self, what: str, error: Exception) -> str:
        status, reason = _status(error), self._reason(error)
        if "no project found" in reason:
            return _NO_PROJECT
        if status == 429 and self._is_restricted:
            remedy = (
                "What has arrived is kept. Run again later or next month, ask Google for a higher "
                "tier, or use the dataset era5_open, which needs no account."
            )
        elif status and (_is_passing(error) or _is_heavy(error)):
            remedy = "Run again later; what has arrived is kept."
        elif _is_passing(error):
            remedy = "Check the network and any proxy, and run again; what has arrived is kept."
        elif status == 401 or isinstance(error, GoogleAuthError):
            remedy = _SIGN_IN
        elif status == 403:
            remedy = (
                f"Check that the project {self._project} is registered for Earth Engine, has its "
                "API on, and gives you the Service Usage Consumer role and an Earth Engine role."
            )
        else:
            remedy = "Check weather.project and weather.url."
        return (
            f"Earth Engine could not {what} ({f'{status}: ' if status else ''}{reason}). {remedy}"
        )

    def _reason(self, error: Exception) -> str:
        """Give the service's words in full, less any credential that they quote."""
        if isinstance(error, GoogleAuthError):  # It can quote the token server's reply.
            is_down = _is_passing(error)
            return "the token server did not answer" if is_down else "the sign-in was refused"
        reason = " ".join(str(getattr(error, "reason", error)).split()).rstrip(".")
        tokens = [getattr(self._credentials, name, None) for name in ("token", "refresh_token")]
        for secret in filter(None, [*tokens, urlsplit(self.options.url).password]):
            reason = reason.replace(secret, "...")
        return reason


def _find_credentials(key_file: str | None) -> Any:
    """Use a named key, else the stored sign-in, else Google's default. None ever prompts."""
    try:
        if key_file:
            return ee.ServiceAccountCredentials(key_file=str(Path(key_file).expanduser()))
        # The client's own look-up takes a token server that is down for a missing sign-in.
        is_stored = Path(ee.oauth.get_credentials_path()).exists()
        stored = ee.oauth.get_credentials_arguments() if is_stored else {}
        if not stored.get("refresh_token"):
            return ee.data.get_persistent_credentials()
        project = stored["quota_project_id"] or ee.oauth.get_appdefault_project()
        return Credentials(None, **stored | {"quota_project_id": project})
    except TransportError:
        raise
    except ee.EEException, GoogleAuthError, OSError, ValueError, AttributeError, TypeError:
        # The cause is left out because it can quote the key.
        fault = "weather.key_file is not a readable JSON key" if key_file else "Not signed in"
        raise InputError(f"Earth Engine: {fault}. {_SIGN_IN}") from None


def _status(error: BaseException | None) -> int | None:
    """The client keeps the HTTP status only on the error that it replaced."""
    if isinstance(error, ee.EEException):
        return _status(error.__context__)
    return getattr(error, "status_code", None)


def _is_heavy(error: BaseException) -> bool:
    status = _status(error)
    return status in (413, 504) or bool(status in (400, 429, 503) and _TOO_HEAVY.search(str(error)))


def _is_passing(error: BaseException) -> bool:
    if status := _status(error):
        return is_passing_status(status) or (status == 403 and "rate limit" in str(error).lower())
    is_network = isinstance(error, OSError | NotData | TransportError)
    return is_network or getattr(error, "retryable", False)
