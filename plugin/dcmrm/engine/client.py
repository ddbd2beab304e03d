"""Requests to Elasticsearch or OpenSearch, retried with back-off."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlencode

import tenacity

from dcmrm.engine.connection import Connection
from dcmrm.engine.refusals import refusal
from dcmrm.errors import EngineError, EngineUnavailable

if TYPE_CHECKING:
    from elastic_transport import TransportError
    from elasticsearch import Elasticsearch

Json = dict[str, Any]
_T = TypeVar("_T")

# Long enough for a node to restart or a cluster to promote a replica.
RETRY_SECONDS = 90.0
_SHORT_RETRY_SECONDS = 2.0
# An engine that has never answered is more likely down or misnamed than busy.
_FIRST_CONTACT_ATTEMPTS = 4
_FIRST_CONTACT_SECONDS = 10.0


class _Client:
    """The official client for one `Connection`, or the caller's own."""

    def __init__(self, where: Connection | Elasticsearch) -> None:
        self.connection = where if isinstance(where, Connection) else None
        self.official = where.client() if isinstance(where, Connection) else where
        self.headers = self.connection.headers() if self.connection else {}
        self.addresses = sorted(node.base_url for node in self.official.transport.node_pool.all())


class Engine:
    """An engine, given as a URL, a `Connection` or an `Elasticsearch` client. Safe to share between threads.

    For an engine that may move or change its credentials, give a function that returns its present `Connection`.
    It is called before each attempt, and may raise a `EngineUnavailable`.
    """

    def __init__(
        self,
        where: str | Connection | Elasticsearch | Callable[[], Connection],
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        self._locate = where if callable(where) else None
        where = where() if callable(where) else where
        self._client = _Client(Connection(where) if isinstance(where, str) else where)
        self._is_elasticsearch = False
        self._retry_seconds = retry_seconds
        self._has_answered = False

    @property
    def address(self) -> str:
        """Without credentials, and so fit for a message."""
        return ", ".join(self._client.addresses)

    def request(
        self, method: str, path: str, body: Json | None = None, params: Mapping[str, Any] | None = None
    ) -> Any:
        """The answer to a request that is safe to send twice."""
        return self.retry(lambda: self.send(method, path, body, params))

    def retry(self, attempt: Callable[[], _T]) -> _T:
        """Call `attempt` until it raises no `EngineUnavailable`, or its time is up."""

        def gives_up(state: tenacity.RetryCallState) -> bool:
            seconds, repeats = (
                state.seconds_since_start or 0,
                state.attempt_number - len(self._client.addresses),
            )
            is_silent = repeats >= _FIRST_CONTACT_ATTEMPTS or (
                repeats > 0 and seconds > _FIRST_CONTACT_SECONDS
            )
            return (is_silent and not self._has_answered) or seconds > self._retry_seconds

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(EngineUnavailable),
            wait=tenacity.wait_exponential(multiplier=0.05, max=4) + tenacity.wait_random(0, 0.05),
            stop=gives_up,
            reraise=True,
        )(attempt)

    def send(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> Any:
        """One attempt. A body of bytes is newline-delimited JSON."""
        import elastic_transport as transport

        action = f"{method} {path}"
        headers = {"accept": "application/json"}
        if body is not None:
            headers["content-type"] = (
                "application/x-ndjson" if isinstance(body, bytes) else "application/json"
            )
        try:
            status, answer = self._exchange(
                method, path + (f"?{urlencode(params)}" if params else ""), headers, body
            )
        except (transport.ConnectionError, transport.ConnectionTimeout) as error:
            raise self._unreachable(error) from None
        except transport.SerializationError:
            status, answer = 200, None
        self._has_answered = True
        if status >= 400:
            error_member = answer.get("error", answer) if isinstance(answer, dict) else answer
            raise self._without_secret(refusal(self.address, action, status, error_member))
        if isinstance(answer, str) and answer.startswith("{"):
            raise EngineUnavailable(
                f"The answers of {self.address} break off. Check any proxy before the engine."
            )
        if status >= 300 or not isinstance(answer, dict | list):
            raise EngineError(
                f"{self.address} does not answer as Elasticsearch or OpenSearch does. Check the URL."
            )
        return answer

    def failing_fast(self) -> Engine:
        """The same engine, for requests that are better failed than waited for."""
        engine = copy.copy(self)
        engine._retry_seconds = min(self._retry_seconds, _SHORT_RETRY_SECONDS)
        return engine

    def close(self) -> None:
        """Close the connections."""
        self._client.official.close()

    def _unreachable(self, error: TransportError) -> EngineError:
        from elastic_transport import ConnectionTimeout, TlsError

        if isinstance(error, TlsError):
            # Once TLS has worked, this is how a dropped connection shows.
            kind = (
                EngineUnavailable
                if self._has_answered and "certificate" not in str(error.message)
                else EngineError
            )
            return kind(
                f"Cannot set up TLS with the engine at {self.address}: {error.message}. Check that it serves "
                "https under that name, and give the CA file if its certificate is signed by its own authority."
            )
        if isinstance(error, ConnectionTimeout):
            why = "it did not answer in time. Check the URL, and the engine's health and free disk space"
        elif "aborted" in str(error.message) and not self._has_answered and "http:" in self.address:
            why = "it closed the connection. If it uses TLS, begin the URL with https://"
        else:
            why = "it is down or unreachable. Start it, or check the URL"
        return EngineUnavailable(f"Cannot connect to the engine at {self.address}: {why}.")

    def _without_secret(self, error: EngineError) -> EngineError:
        """A proxy's error page may quote the request's headers."""
        if signature := self._client.headers.get("authorization"):
            error.args = (str(error).replace(signature.partition(" ")[2], "***"),)
        return error

    def _exchange(self, method: str, target: str, headers: dict[str, str], body: Any) -> tuple[int, Any]:
        from elasticsearch import ApiError

        client = self._client
        if self._locate and (present := self._locate()) != client.connection:
            client = self._client = _Client(present)
        if self._is_elasticsearch or client.connection is None:
            try:
                response = client.official.perform_request(method, target, headers=headers, body=body)
            except ApiError as error:
                return error.meta.status, error.body
            return response.meta.status, response.body
        # The official client refuses OpenSearch. Its transport serves until a server says what it is.
        # The client's time-out and retries do not reach the transport by themselves.
        timeout = client.connection.timeout
        if method == "GET" and not self._has_answered:
            timeout = min(timeout, _FIRST_CONTACT_SECONDS)
        meta, answer = client.official.transport.perform_request(
            method,
            target,
            headers=headers | client.headers,
            body=body,
            max_retries=0,
            request_timeout=timeout,
        )
        self._is_elasticsearch = meta.headers.get("x-elastic-product") == "Elasticsearch"
        return meta.status, answer
