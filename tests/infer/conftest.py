import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Server(ThreadingHTTPServer):
    """A chat endpoint on loopback. By default it answers with the first word of the review.

    `script(review, attempt, request)` may return other content, a (status, headers, body), or None.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda review, attempt, request: None
        self.requests = []
        self.attempts = Counter()
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def hang(self):
        self.closing.wait()

    def handle_error(self, request, client_address):
        """A client that timed out has hung up, which is no news."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request |= {"path": self.path, "authorization": self.headers["Authorization"]}
        request["headers"] = self.headers.values()
        review = json.loads(request["messages"][-1]["content"].split("\n")[-1])["review"]
        with self.server.lock:
            self.server.requests.append(request)
            self.server.attempts[review] += 1
            attempt = self.server.attempts[review]
        reply = self.server.script(review, attempt, request)
        if not isinstance(reply, tuple):
            content = reply or json.dumps({"sentiment": review.split()[0]})
            reply = 200, {}, {"choices": [{"message": {"content": content}}]}
        status, headers, body = reply
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        """Keeps the output of tests clean."""


@pytest.fixture
def server(monkeypatch):
    pytest.importorskip("openai", reason="needs the llm extra")
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with Server() as running:
        # Should the URL ever be lost on its way to the client, no other host gets the request.
        monkeypatch.setenv("OPENAI_BASE_URL", running.url.replace("/v1", "/not-named"))
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.closing.set()
        running.shutdown()
