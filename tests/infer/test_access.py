"""Who gets a key, and who sees the texts. A request to any host but `server` ends in a mock."""

import json
import sys

import pytest

from rfair_sql import RFairError
from rfair_sql._infer.endpoint import Endpoint, by_endpoint
from tests.support import invoke

OPENAI = "https://api.openai.com/v1"
OPENAI_VARIABLES = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ORG_ID": "secret-organisation",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_WEBHOOK_SECRET": "secret-hook",
    "OPENAI_CUSTOM_HEADERS": "Authorization: Bearer secret-custom\nX-Gateway-Key: secret-gateway",
}


def label(url, **options):
    return list(by_endpoint(Endpoint(url=url, model="tiny", **options)).label(["positive one"]))


@pytest.fixture(autouse=True)
def _variables(server, monkeypatch):
    for name, value in (OPENAI_VARIABLES | {"MY_KEY": "secret-mine"}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def sent(monkeypatch):
    """Each request, with whether it was for a proxy. No transport opens a socket."""
    import openai

    http = sys.modules[openai.DefaultHttpxClient.__base__.__module__.partition(".")[0]]
    requests = []

    def handle(transport, request):
        requests.append((request, "Proxy" in type(transport._pool).__name__))
        if "moved" in request.url.path:
            return http.Response(307, headers={"Location": "https://other.invalid/v1"})
        return http.Response(200, json={"choices": [{"message": {"content": "positive"}}]})

    monkeypatch.setattr(http.HTTPTransport, "handle_request", handle)
    return requests


def set_proxy(monkeypatch, variable, url):
    for name in "no_proxy", "http_proxy", "https_proxy", "all_proxy":
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv(variable, url)


def secrets(sent):
    ((request, _),) = sent
    return {value for value in request.headers.values() if "secret" in value}


@pytest.mark.parametrize(
    ("url", "variable", "key"),
    [(OPENAI, None, "key"), ("https://API.openai.com:443/v1/", "MY_KEY", "mine")],
)
def test_openai_gets_its_key_organisation_and_project(sent, url, variable, key):
    label(url, key_variable=variable)
    assert secrets(sent) == {f"Bearer secret-{key}", "secret-organisation", "secret-project"}


@pytest.mark.parametrize(
    "url",
    [
        "http://api.openai.com/v1",
        "https://api.openai.com:8443/v1",
        "https://api.openai.com.other.invalid/v1",
        "https://other.invalid/api.openai.com/v1",
        "http://localhost:8080/v1",
    ],
)
def test_another_server_gets_none_of_them(sent, monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    label(url)
    assert secrets(sent) == set()


def test_another_server_gets_the_named_key_alone(sent):
    label("https://other.invalid/v1", key_variable="MY_KEY")
    assert secrets(sent) == {"Bearer secret-mine"}


def test_the_key_follows_no_redirect(sent):
    with pytest.raises(RFairError, match="307"):
        label(f"{OPENAI}/moved")
    assert [request.url.host for request, _ in sent] == ["api.openai.com"]


@pytest.mark.parametrize("name", ["", "secret_given_for_its_name"])
def test_a_variable_that_is_not_set_is_refused_and_not_quoted(server, name):
    with pytest.raises(RFairError, match="empty or not set") as raised:
        label(server.url, key_variable=name)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("host", "is_proxied"),
    [
        *((host, False) for host in ["localhost", "LOCALHOST.", "llm.localhost", "0.0.0.0"]),
        *((host, False) for host in ["127.8.9.1", "127.1", "[::1]", "[::ffff:127.0.0.1]"]),
        *((host, True) for host in ["localhost.invalid", "127.0.0.1.invalid", "192.0.2.1"]),
    ],
)
def test_only_texts_that_leave_the_machine_take_the_proxy(
    sent, server, monkeypatch, host, is_proxied
):
    set_proxy(monkeypatch, "ALL_PROXY", server.url)
    label(f"http://{host}:8080/v1")
    assert [proxied for _, proxied in sent] == [is_proxied]


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5")])
def test_a_local_server_is_reached_directly(server, monkeypatch, variable, scheme):
    set_proxy(monkeypatch, variable, f"{scheme}://127.0.0.1:{server.server_port}")
    label(server.url)
    # A proxy is sent the whole URL.
    assert [request["path"] for request in server.requests] == ["/v1/chat/completions"]


def test_a_config_alone_cannot_send_a_variable(server, tmp_path):
    reviews, config = tmp_path / "reviews.csv", tmp_path / "audit.toml"
    reviews.write_text("item_id,position,text\n1,1,positive one\n")
    options = {"reviews": reviews.name, "level": "item", "infer": "sentiment=text"}
    options |= {"infer-model": "tiny", "infer-endpoint": server.url, "infer-key-variable": "MY_KEY"}
    config.write_text("\n".join(f"{key} = {json.dumps(value)}" for key, value in options.items()))
    with pytest.raises(RFairError, match=r"would send your variable MY_KEY.*--infer-key-variable"):
        invoke("audit", "--config", config)
    assert not server.requests
    saved = tmp_path / "saved.toml"
    invoke("audit", "--config", config, "--infer-key-variable", "MY_KEY", "--save-config", saved)
    assert [request["authorization"] for request in server.requests] == ["Bearer secret-mine"]
    assert "secret" not in saved.read_text()
