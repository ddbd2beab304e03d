"""Signing in from the command line, mostly to an Elasticsearch with its own TLS and security."""

import base64
import socket

import pytest

from dcmrm.engine import client
from dcmrm.engine.client import Engine
from dcmrm.engine.connection import Connection
from dcmrm.errors import EngineError, UsageError
from tests.support.command import Command
from tests.support.engines import PASSWORD, ROLES
from tests.support.proxy import Exchange, proxy

KEY = "key-id:key-secret"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


SECRETS = [
    PASSWORD,
    "wrong-horse",
    "key-secret",
    encoded(KEY),
    *(encoded(f"{user}:{PASSWORD}") for user in ROLES),
]


@pytest.fixture(scope="module")
def indexed(secured, connect, story):
    collection = connect(secured.connection())
    story.index(collection)
    return collection


@pytest.fixture
def pictag(secured, indexed, connect):
    """Runs a command as the user `reader`, and checks that it shows no secret. Keywords change variables."""

    def run(*arguments, status=0, **variables):
        command = Command(connect(secured.url, indexed.name))
        variables = {"USER": "reader", "PASSWORD": PASSWORD, "CA_FILE": str(secured.ca_file)} | variables
        command.environment |= {f"PICTAG_{name}": value for name, value in variables.items()}
        result = command(*arguments, status=status)
        output = result.stdout + result.stderr
        assert [secret for secret in SECRETS if secret in output] == []
        return output

    return run


@pytest.fixture
def closed_port():
    """Bound and not listening, so it refuses connections and nobody else can take it."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_a_reader_may_look_and_not_write(pictag, story):
    assert "St. Ives" in pictag("show", story.photos / "red0.jpg")
    assert "St. Ives" in pictag("search", "dogs", "--json")
    assert '"current"' in pictag("admin", "status", "--json")
    assert "403 Forbidden" in pictag("confirm", story.photos / "red0.jpg", "Rex", status=1)


def test_a_login_in_the_url_and_a_dead_host_among_several(pictag, secured, closed_port):
    url = f"https://127.0.0.1:{closed_port}," + secured.url.replace("//", f"//writer:{PASSWORD}@")
    assert secured.url in pictag("admin", "status", URL=url, USER="", PASSWORD="")


def test_a_wrong_password_or_key_is_named(pictag):
    assert "401 Unauthorized" in pictag("export", status=1, PASSWORD="wrong-horse")
    assert "401 Unauthorized" in pictag("export", status=1, USER="", PASSWORD="", API_KEY=KEY)


def test_the_certificate_is_verified_unless_that_is_turned_off(pictag, secured):
    assert "give the CA file" in pictag("export", status=1, CA_FILE="")
    other_name = secured.url.replace("127.0.0.1", "localhost")
    assert "Cannot set up TLS" in pictag("export", status=1, URL=other_name)
    assert "St. Ives" in pictag("export", CA_FILE="", VERIFY_TLS="false")


def test_http_to_a_tls_port_suggests_https(secured):
    with pytest.raises(EngineError, match="begin the URL with https://"):
        Engine(secured.url.replace("https", "http")).request("GET", "/_cluster/health")


@pytest.mark.parametrize("key", [KEY, encoded(KEY), f" {encoded(KEY)}\n"])
def test_an_api_key_signs_every_request(start, key):
    """Elastic's zip cannot store a key (docs/engines.md), so the proxy stands in for that check."""

    def check(exchange):
        return (
            None if exchange.headers["Authorization"] == f"ApiKey {encoded(KEY)}" else Exchange.unauthorized
        )

    with proxy(start("elasticsearch-8").url, check) as gate:
        engine = Engine(Connection(gate.url, api_key=key))
        # The first goes by the transport, and the second by the official client.
        names = [engine.request("GET", "/_cluster/health")["cluster_name"] for _ in range(2)]
    assert names == ["tests", "tests"]


def test_a_secret_that_a_proxy_quotes_is_hidden(engine_url):
    with (
        proxy(engine_url, lambda exchange: Exchange.echo_headers) as echo,
        pytest.raises(EngineError) as raised,
    ):
        Engine(Connection(echo.url, api_key=KEY)).request("GET", "/")
    assert "Bad header ApiKey ***" in str(raised.value)


def test_an_engine_that_is_down_or_silent_is_named_without_the_login(closed_port, monkeypatch):
    with pytest.raises(EngineError, match=f"at http://127.0.0.1:{closed_port}: it is down"):
        Engine(f"http://reader:{PASSWORD}@127.0.0.1:{closed_port}").request("GET", "/")
    monkeypatch.setattr(client, "_FIRST_CONTACT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(EngineError, match="answer in time"):
        Engine(f"127.0.0.1:{silent.getsockname()[1]}").request("GET", "/")


def test_a_cloud_id_gives_the_deployments_address():
    cloud_id = "photos:" + encoded("region.example:9243$search$kibana")
    assert Engine(Connection(cloud_id=cloud_id, api_key=KEY)).address == "https://search.region.example:9243"


@pytest.mark.parametrize(
    ("connection", "message"),
    [
        (Connection("https://reader:wrong-horse/1@host"), "URL is not valid"),
        (Connection("https://reader:wrong-horse,1@host"), "URL is not valid"),
        (Connection("ftp://reader:wrong-horse@host"), "URL is not valid"),
        (Connection("http://one,https://two"), "mix http and https"),
        (Connection("host", api_key=KEY, user="reader"), "Both an API key and a user"),
        (Connection("host", api_key="key-secret\r\nx: y"), "characters that no key has"),
        (Connection("host", password=PASSWORD), "without a user"),
        (Connection(cloud_id="key-secret"), "Cloud ID"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_any_request(connection, message):
    with pytest.raises(UsageError, match=message) as raised:
        Engine(connection)
    assert [secret for secret in SECRETS if secret in str(raised.value)] == []
