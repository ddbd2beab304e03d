"""Where an engine is and how to sign in to it."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from dcmrm.errors import UsageError

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch


@dataclass(frozen=True)
class Connection:
    """Give `url` or `cloud_id`. TLS certificates are verified unless `verify` is false."""

    url: str | None = field(default=None, repr=False)
    """One address, or several separated by commas. It may hold `user:password@`."""
    cloud_id: str | None = None
    api_key: str | None = field(default=None, repr=False)
    """The encoded form, or `id:key`."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    verify: bool = True
    timeout: float = 60.0
    """Seconds to wait for one answer."""

    def headers(self) -> dict[str, str]:
        """The header that signs a request in, if there are credentials."""
        user, password = self._user_and_password()
        if self.api_key and (user or password):
            raise UsageError("Both an API key and a user or password are set. Give only one of them.")
        if self.api_key:
            key = self.api_key.strip()
            if not (key.isascii() and key.isprintable()):
                raise UsageError("The API key holds characters that no key has. Copy it again.")
            return {"authorization": f"ApiKey {_base64(key) if ':' in key else key}"}
        if password and not user:
            raise UsageError("A password is set without a user. Give the user too.")
        return {"authorization": "Basic " + _base64(f"{user}:{password or ''}")} if user else {}

    def client(self) -> Elasticsearch:
        """The official client, with its own retries off: they do not back off."""
        from elasticsearch import Elasticsearch

        from dcmrm.engine.serializer import JsonOrText

        if bool(self.url) == bool(self.cloud_id):
            raise UsageError("Give either the engine's URL or a Cloud ID.")
        hosts = self._hosts()
        if len({host.partition(":")[0] for host in hosts}) > 1:
            raise UsageError("The engine's URLs mix http and https. Use one of them for all nodes.")
        tls: dict[str, object] = {}
        if self.cloud_id or all(host.startswith("https:") for host in hosts):
            tls = {"verify_certs": self.verify, "ssl_show_warn": False}
            if self.ca_file and self.verify:
                if not self.ca_file.is_file():
                    raise UsageError(f"The CA file {self.ca_file} does not exist. Check the path.")
                tls["ca_certs"] = str(self.ca_file)
        try:
            return Elasticsearch(
                hosts or None,
                cloud_id=self.cloud_id or None,
                headers=self.headers(),
                request_timeout=self.timeout,
                max_retries=0,
                serializers=dict.fromkeys(("application/json", "application/*"), JsonOrText()),
                **tls,  # type: ignore[arg-type]
            )
        except ValueError as error:
            raise UsageError(f"Cannot use the engine's address: {error}.") from None

    def _urls(self) -> list[str]:
        urls = [url.strip() for url in (self.url or "").split(",") if url.strip()]
        return [url if "://" in url else f"http://{url}" for url in urls]

    def _hosts(self) -> list[str]:
        """The addresses without credentials, so that no message can show them."""
        hosts = []
        for url in self._urls():
            try:
                parts = urlsplit(url)
                port = parts.port or {"http": 80, "https": 443}[parts.scheme]
                if (
                    not parts.hostname
                    or parts.scheme not in ("http", "https")
                    or "@" in url.split("://")[1][len(parts.netloc) :]
                ):
                    raise ValueError
            except (KeyError, ValueError):
                raise UsageError(
                    "The engine's URL is not valid. Write it like https://host:9200, "
                    "and give a password with special characters apart from it."
                ) from None
            name = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            hosts.append(f"{parts.scheme}://{name}:{port}{parts.path.rstrip('/')}")
        return hosts

    def _user_and_password(self) -> tuple[str | None, str | None]:
        for parts in map(urlsplit, self._urls()):
            if parts.username:
                return self.user or unquote(parts.username), self.password or unquote(parts.password or "")
        return self.user, self.password


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
