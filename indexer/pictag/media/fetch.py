"""Files from HTTP and S3. Whoever writes a name may not be trusted, so only what lies under a prefix is asked for."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import unquote, urljoin

import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError, SSLError
from urllib3.exceptions import TimeoutError as NetworkTimeout

from dcmrm.errors import FileError, UsageError

MAX_BYTES = 100_000_000
MAX_SECONDS = 30.0
MAX_REDIRECTS = 5
CONNECTIONS = 16
_CHUNK_BYTES = 256 * 1024
_PORTS = {"http": 80, "https": 443}
_S3 = "s3://"


class Fetcher:
    """Each prefix stands for a folder: `https://cdn.example/img` does not reach `/img-private`.

    S3's address and credentials are found as by Amazon's own tools. Threads may share it.
    """

    def __init__(self, prefixes: Sequence[str]) -> None:
        self._prefixes = []
        for prefix in prefixes:
            try:
                self._prefixes.append(_normal(prefix).rstrip("/") + "/")
            except FileError as error:
                raise UsageError(
                    f"A root cannot be used: {error}. Write it like https://host/folder/."
                ) from None
        self._http = urllib3.PoolManager(maxsize=CONNECTIONS, retries=False, headers={"user-agent": "pictag"})
        self._s3 = _s3_client() if any(own.startswith(_S3) for own in self._prefixes) else None

    def absolute(self, name: str) -> str:
        """A name that is no address lies under the first prefix."""
        first = self._prefixes[0]
        return first + name.lstrip("/") if first.startswith(_S3) else _joined(first, name)

    def version(self, address: str) -> str:
        """What the server says of the file without sending it. Empty if it will not say."""
        with self._answer("HEAD", address, time.monotonic() + MAX_SECONDS) as answer:
            if 400 <= answer.status < 500 or answer.status == 501:
                return ""
            _check(answer)
            headers = answer.headers
            return headers.get("etag") or f"{headers.get('last-modified')} {headers.get('content-length')}"

    def download(self, address: str, file: IO[bytes]) -> None:
        deadline, size = time.monotonic() + MAX_SECONDS, 0
        with self._answer("GET", address, deadline) as answer:
            _check(answer)
            is_large = (answer.length_remaining or 0) > MAX_BYTES
            while not is_large and (chunk := answer.read1(_CHUNK_BYTES)):
                size += file.write(chunk)
                is_large = size > MAX_BYTES
                if time.monotonic() > deadline:
                    raise NetworkTimeout
            if is_large:
                raise FileError(f"it is over the limit of {MAX_BYTES / 1e6:g} MB")

    @contextmanager
    def _answer(self, method: str, address: str, deadline: float) -> Iterator[urllib3.BaseHTTPResponse]:
        try:
            for hop in range(MAX_REDIRECTS + 1):
                address = self._allowed(address, "it redirects to an address that is" if hop else "it is")
                timeout = urllib3.Timeout(total=max(deadline - time.monotonic(), 0.001))
                answer = self._http.request(
                    method,
                    self._signed(method, address),
                    redirect=False,
                    preload_content=False,
                    timeout=timeout,
                )
                try:
                    if not (location := answer.get_redirect_location()):
                        yield answer
                        return
                finally:
                    if answer.length_remaining == 0:
                        answer.drain_conn()
                    # A connection that has more to send is of no further use.
                    answer.close()
                    answer.release_conn()
                address = _joined(address, location)
        except HTTPError as error:
            raise FileError(_cause(error)) from None
        raise FileError(f"it redirects more than {MAX_REDIRECTS} times")

    def _allowed(self, address: str, subject: str) -> str:
        if not (normal := _normal(address)).startswith(tuple(self._prefixes)):
            raise FileError(f"{subject} under no root, and nothing is fetched from elsewhere")
        return normal

    def _signed(self, method: str, address: str) -> str:
        """An object of S3 as a signed address, so that one code holds the limits for both."""
        if not (self._s3 and address.startswith(_S3)):
            return address
        from botocore.exceptions import BotoCoreError, ClientError

        bucket, _, key = address.removeprefix(_S3).partition("/")
        try:
            return str(
                self._s3.generate_presigned_url(f"{method.lower()}_object", {"Bucket": bucket, "Key": key})
            )
        except (BotoCoreError, ClientError) as error:
            raise FileError(f"its request cannot be signed: {' '.join(str(error).split())}") from None


def _normal(address: str) -> str:
    """The address as it is sent. Servers differ in what they take for a step up, so all that may be one is refused."""
    if address[: len(_S3)].lower() == _S3:
        normal = path = _S3 + address[len(_S3) :]
        is_valid = bool(address[len(_S3) :].partition("/")[0])
    else:
        try:
            url = urllib3.util.parse_url(address)
        except HTTPError:
            raise FileError("it is not a valid address") from None
        is_valid, path = bool(url.scheme in _PORTS and url.host and not url.auth), url.path or "/"
        normal = url._replace(port=url.port or _PORTS.get(url.scheme or ""), path=path, fragment=None).url
    if not is_valid:
        raise FileError("it is not an address of http, https or s3, or it holds a password")
    if any(step.startswith("..") for step in unquote(unquote(path)).replace("\\", "/").split("/")):
        raise FileError("it leads out of its folder")
    return normal


def _joined(base: str, name: str) -> str:
    try:
        return urljoin(base, name)
    except ValueError:
        raise FileError("it is not a valid address") from None


def _check(answer: urllib3.BaseHTTPResponse) -> None:
    if answer.status != 200:
        region = answer.headers.get("x-amz-bucket-region")
        hint = f"; its bucket is in {region[:40]}, which AWS_DEFAULT_REGION has to name" if region else ""
        raise FileError(f"the server answered {answer.status}{hint}")


def _cause(error: HTTPError) -> str:
    """The library's own message may hold a signed address."""
    if isinstance(error, NewConnectionError):
        return "its server cannot be reached"
    if isinstance(error, NetworkTimeout):
        return f"it took longer than the limit of {MAX_SECONDS:g} seconds"
    if isinstance(error, SSLError):
        return "its server's certificate does not verify, or TLS failed"
    return "the connection broke off"


def _s3_client() -> Any:
    import botocore.session
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    session = botocore.session.get_session()
    try:
        if session.get_credentials() is None:
            raise UsageError(
                "There are no credentials for S3. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
            )
        return session.create_client("s3", config=Config(signature_version="s3v4"))
    except (BotoCoreError, ValueError) as error:
        raise UsageError(f"S3 cannot be set up: {error}. Check the AWS_ variables.") from None
