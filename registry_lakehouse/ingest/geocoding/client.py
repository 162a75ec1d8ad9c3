"""Ask one service, within its rate limit. No message quotes an address."""

import threading
import time
from contextlib import suppress
from importlib.metadata import version
from typing import Self

import httpx
import orjson

from registry_lakehouse.contracts import Contract
from registry_lakehouse.ingest import http_client
from registry_lakehouse.ingest.geocoding.acceptance import accepted
from registry_lakehouse.ingest.geocoding.services import NOMINATIM, Service
from registry_lakehouse.ingest.geocoding.store import FOLDER, Request, Result
from registry_lakehouse.ingest.limits import MIB
from registry_lakehouse.settings import Settings

TIMEOUT_SECONDS = 15.0
AFTER_FAULT_SECONDS = 2.0

_UNSTATED_WAIT_SECONDS = 60
_AFTER_BLOCK_SECONDS = 3600
_LONGEST_PAUSE_SECONDS = 7 * 24 * 3600
_ANSWER_BYTES = MIB
_SHAPE_ERRORS = (ValueError, TypeError, LookupError, AttributeError)


class NoAnswerError(Exception):
    """The service has said nothing about the address. The text completes "The service ..."."""


class SlowDownError(NoAnswerError):
    """The same request may be sent again after the wait."""


class Client:
    def __init__(self, service: Service, settings: Settings, deadline: float) -> None:
        self._service, self._deadline = service, deadline
        self._url = str(service.url(settings))
        # Outlasts the sweep, so that the next one keeps to it too.
        self._pause_file = settings.root_path / FOLDER / f"_{service.name}.not-before"
        self._not_before = 0.0
        with suppress(FileNotFoundError, ValueError):
            self._not_before = float(self._pause_file.read_bytes())
        contact = f"; {settings.geocode_nominatim_contact}" if service is NOMINATIM else ""
        self._http = httpx.Client(
            verify=http_client.certificates(),
            headers={
                "User-Agent": f"registry-lakehouse/{version('registry-lakehouse')} "
                f"(addresses from open company registers{contact})"
            },
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()
        if self.pause > 1:
            self._pause_file.write_bytes(str(self._not_before).encode())

    @property
    def pause(self) -> float:
        return max(0.0, self._not_before - time.time())

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def wait_for_turn(self, stop: threading.Event) -> bool:
        """False when the turn would come too late."""
        is_in_time = self.pause < min(self.seconds_left, http_client.LONGEST_WAIT_SECONDS)
        return is_in_time and not stop.wait(self.pause)

    def look_up(self, request: Request, contract: Contract) -> Result:
        wait, name = AFTER_FAULT_SECONDS, self._service.name
        try:
            response, body = self._get(request, str(contract.country))
            status = response.status_code
            if status == httpx.codes.BAD_REQUEST:
                wait = 0
                return Result(request.key, name, "rejected")
            if status not in (httpx.codes.OK, httpx.codes.NO_CONTENT):
                wait, error = _fault(response)
                raise error
            try:
                is_empty = status == httpx.codes.NO_CONTENT
                candidates = [] if is_empty else list(self._service.read(orjson.loads(body)))
                found = accepted(request, candidates, contract)
            except _SHAPE_ERRORS:
                raise NoAnswerError("answered with something other than its results") from None
            wait = 0
            if found is None:
                return Result(request.key, name, "miss")
            return Result(request.key, name, "hit", found.latitude, found.longitude)
        finally:
            self._not_before = time.time() + max(wait, self._service.seconds_between)

    def _get(self, request: Request, country: str) -> tuple[httpx.Response, bytes]:
        query = {name: v for name, v in self._service.query(request, country).items() if v}
        timeout = max(0.001, min(TIMEOUT_SECONDS, self.seconds_left))
        give_up, body = time.monotonic() + timeout, b""
        try:
            url = httpx.URL(self._url).copy_merge_params(query)
            with self._http.stream("GET", url, timeout=timeout) as response:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _ANSWER_BYTES or time.monotonic() > give_up:
                        raise NoAnswerError("sent an answer that did not end")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NoAnswerError(f"could not be reached ({type(error).__name__})") from None
        return response, body


def _fault(response: httpx.Response) -> tuple[float, NoAnswerError]:
    """How long to leave the service alone, and why."""
    status, asked = response.status_code, http_client.retry_after(response)
    text = f"answered {status} {httpx.codes.get_reason_phrase(status)}"
    if asked is not None:
        return min(asked, _LONGEST_PAUSE_SECONDS), SlowDownError(text)
    if status == httpx.codes.TOO_MANY_REQUESTS:
        return _UNSTATED_WAIT_SECONDS, SlowDownError(text)
    is_blocked = status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
    return _AFTER_BLOCK_SECONDS if is_blocked else AFTER_FAULT_SECONDS, NoAnswerError(text)
