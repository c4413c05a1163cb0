"""Files on an HTTP server of our own, on the loopback interface."""

import logging
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from rfair_sql import RFairError
from tests.support import invoke

pytest.importorskip("aiohttp", reason="needs the extra remote")
pytest.importorskip("fsspec", reason="needs the extra remote")

WEB = "rfair_sql._io.locations.web"
FORMATS = ["csv", "parquet"]


def content(extension, votes=(3, 2, 1)):
    rows = pd.DataFrame({"item_id": "a", "votes": votes, "tier": ["x", "y", "x"]})
    return rows.to_parquet() if extension == "parquet" else rows.to_csv(index=False).encode()


class Handler(BaseHTTPRequestHandler):
    """Gives for each target, spelt exactly so, its bytes or a redirect. First come the faults."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        answer = (self.server.faults or [self.server.files.get(self.path, 403)]).pop()
        if answer is ...:
            self.rfile.read()  # Silent until the client hangs up.
        elif isinstance(answer, bytes):
            first, last = self.headers.get("Range", f"=0-{len(answer)}").split("=")[1].split("-")
            self.answer(200, answer[int(first) : int(last) + 1])
        elif isinstance(answer, str):
            self.answer(302, Location=answer)
        elif answer:
            self.answer(answer)

    do_HEAD = do_GET

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    def only_loopback(host, *others, look_up=socket.getaddrinfo, **options):
        is_parsed_only = options.get("flags") == socket.AI_NUMERICHOST
        assert is_parsed_only or host in ("localhost", "127.0.0.1"), f"went straight to {host}"
        return look_up(host, *others, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(f"{WEB}._PAUSES", (0, 0, 0))
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.asked = {}, [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_signature_with_odd_characters_is_kept_nowhere(server, caplog):
    log = b"query,item_id,position\nq,a,1\n"
    query = "?s=a'hush(1)%20hush."
    server.files = {f"/r.parquet{query}": content("parquet"), f"/q.csv{query}": log}
    reviews, log = (
        server.url.replace("//", "//me:a'hush@") + name.replace("%20", " ") + "#hush"
        for name in server.files
    )
    flags = [reviews, "--queries", log, "--order-by", "votes", "--group-by", "tier"]
    with caplog.at_level(logging.DEBUG):
        said = invoke("audit", *flags, "--show-sql", "--db", "a.db", "--save-config", "a.toml")
        invoke("audit", "--db", "a.db", "--queries", log, "--report", "r.html")
    kept = [path.read_bytes() for path in Path().iterdir()]
    assert len(kept) == 3
    assert f"{server.url}/q.csv'" in said
    assert not [each for each in (*kept, said.encode(), caplog.text.encode()) if b"hush" in each]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("target", ["/b?s=a'%20hush", "ftp://127.0.0.1/b?s=a hush", "/r.{}?hush"])
def test_a_redirect_that_fails_shows_no_signature(reader, server, caplog, extension, target):
    server.files[f"/r.{extension}?hush"] = target.format(extension)
    url = f"{server.url}/r.{extension}?hush"
    with caplog.at_level(logging.DEBUG), pytest.raises(RFairError, match=r"403|redirects") as error:
        reader.source(url)
    assert "hush" not in "".join(traceback.format_exception(error.value)) + caplog.text


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("target", ["/a%7Eb?s=%2F%3A%7e%27&t=[1]", "/a b.csv"])
def test_a_redirect_is_followed_as_given(reader, server, extension, target):
    server.files = {f"/r.{extension}": target, target.replace(" ", "%20"): content(extension)}
    assert reader.source(f"{server.url}/r.{extension}").column("votes") == [3, 2, 1]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("fault", [503, 429, None], ids=["busy", "too many", "dropped"])
def test_a_passing_fault_is_tried_again(reader, server, extension, fault):
    server.files, server.faults = {f"/r.{extension}": content(extension)}, [fault] * 3
    reader.source(f"{server.url}/r.{extension}")
    server.faults = [fault] * 3
    assert reader.column("votes") == [3, 2, 1]


@pytest.mark.parametrize(("status", "requests"), [(503, 4), (404, 1), (403, 1)])
def test_a_lasting_fault_is_named(reader, server, status, requests):
    server.files["/r.csv"] = status
    with pytest.raises(RFairError, match=f"the server answers {status}"):
        reader.source(f"{server.url}/r.csv")
    assert len(server.asked) == requests


def test_only_silence_ends_a_download(reader, server, monkeypatch):
    from rfair_sql._io.locations.remote_system import Store

    assert Store(server.url).system.client_kwargs["timeout"].total is None
    monkeypatch.setattr(f"{WEB}._SILENT_SECONDS", 0.01)
    server.files["/r.csv"] = ...
    with pytest.raises(RFairError, match="has stopped answering"):
        reader.source(f"{server.url}/r.csv")


@pytest.mark.parametrize("extension", FORMATS)
def test_urls_that_differ_in_their_query_are_two_files(reader, server, extension):
    for signature in ("old", "new"):
        names = [f"/r.{extension}?p={page}&s={signature}" for page in (1, 2)] + [f"/s.{extension}"]
        server.files = {name: content(extension, [n] * 3) for n, name in enumerate(names)}
        reader.source([server.url + name for name in names])
        labels = [f"r.{extension} (1)", f"r.{extension} (2)", f"s.{extension}"]
        assert reader.rows("votes, filename")[::3] == list(enumerate(labels))


def test_the_proxy_serves_all_but_loopback_and_no_proxy(reader, server, monkeypatch, tmp_path):
    """The server is the proxy too: it is then asked for a whole URL."""
    (tmp_path / "netrc").write_text("default login me password hush")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", server.url.replace("//", "//me:pass@"))
    monkeypatch.setenv("no_proxy", "near.invalid")
    here = f"http://localhost:{server.server_port}/b"
    server.files = {"http://far.invalid/r.csv": f"{server.url}/a", "/a": here, "/b": content("csv")}
    assert reader.source("http://far.invalid/r.csv").column("votes") == [3, 2, 1]
    assert ["Proxy-Authorization" in headers for _, headers in server.asked] == [True, False, False]
    assert not [headers for _, headers in server.asked if "Authorization" in headers]
    with pytest.raises(RFairError, match=r"went straight to near\.invalid"):
        reader.source("http://near.invalid/r.csv")
