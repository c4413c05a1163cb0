"""Sentiment from a language model behind an OpenAI-compatible endpoint."""

import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any
from urllib.parse import urlsplit

from rfair_sql._base.checks import require_count
from rfair_sql._base.errors import RFairError
from rfair_sql._infer import prompt
from rfair_sql._infer.classifier import Classifier, Failure, Outcomes, import_extra
from rfair_sql._options.inferring import CONCURRENCY, TIMEOUT

_KEY_VARIABLE = "OPENAI_API_KEY"
_RETRIES = 5
_INVALID_REPLIES = 3

_Answer = Future[dict[str, str | Failure]]


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    url: str
    model: str
    concurrency: int = CONCURRENCY
    requests_per_minute: float | None = None
    timeout: float = TIMEOUT

    def __post_init__(self) -> None:
        _require_plain_url(self.url)
        if not self.model:
            raise RFairError("An endpoint needs a model. Name one with model (--infer-model).")
        require_count("concurrency", self.concurrency)
        for option in "requests_per_minute", "timeout":
            value = getattr(self, option)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1e9):
                raise RFairError(f"{option} must be a number above 0, not {value!r}.")


def by_endpoint(endpoint: Endpoint) -> Classifier:
    def label(texts: Sequence[str]) -> Outcomes:
        # The pool ends first: a thread whose socket is closed under it waits out its time-out.
        with closing(_Client(endpoint)) as client, ThreadPoolExecutor(endpoint.concurrency) as pool:
            answers = (pool.submit(client.answer, text) for text in texts)
            try:
                yield from _as_they_come(answers, endpoint.concurrency)
            finally:
                client.give_up()

    return Classifier(f"sentiment, by {endpoint.model} at {endpoint.url.rstrip('/')}", label)


def _as_they_come(answers: Iterator[_Answer], at_once: int) -> Outcomes:
    """Starts no request until earlier labels are stored, so a kill loses only those under way.

    They are paid for, so an error is raised only after their labels are given.
    """
    under_way: set[_Answer] = set()
    error = None
    while under_way := under_way | set(islice(answers, 0 if error else at_once - len(under_way))):
        done, under_way = wait(under_way, return_when=FIRST_COMPLETED)
        outcomes: dict[str, str | Failure] = {}
        for answer in done:
            error = error or answer.exception()
            outcomes |= {} if answer.exception() else answer.result()
        yield outcomes
    if error:
        raise error


class _Stopped(BaseException):
    """Ends a request once the run has stopped. The client would retry on an `Exception`."""


class _Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._openai = import_extra("openai", extra="llm", packages="openai")
        self._endpoint = endpoint
        self._key = _key_from_environment()
        self._stopped, self._turn = threading.Event(), threading.Lock()
        self._next_turn = 0.0
        self._optional: dict[str, Any] = {
            "temperature": 0,
            "response_format": prompt.RESPONSE_FORMAT,
        }
        self._client = self._openai.OpenAI(
            base_url=endpoint.url,
            api_key=self._key or "none",  # The client insists on a key; local servers need none.
            timeout=endpoint.timeout,
            max_retries=_RETRIES,
            http_client=self._openai.DefaultHttpxClient(
                follow_redirects=False,  # Neither the text nor the key may go to another host.
                event_hooks={"request": [self._take_turn, self._drop_other_keys]},
            ),
        )

    def give_up(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self._client.close()

    def answer(self, text: str) -> dict[str, str | Failure]:
        """The outcome for a text, or nothing once the run has stopped."""
        try:
            for _ in range(_INVALID_REPLIES):
                if label := prompt.label_in(self._request(text)):
                    return {text: label}
            reason = "the reply was not positive, neutral or negative"
        except _Stopped:
            return {}
        except self._openai.APIStatusError as error:
            reason = self._describe(error)
            if advice := _advice(error.status_code):
                raise self._stop(reason, advice) from None
        except self._openai.APITimeoutError:
            reason = f"no reply came within the timeout of {self._endpoint.timeout:g} s"
        except self._openai.APIConnectionError:
            advice = "Check the URL, and that the server is up."
            raise self._stop("the connection failed", advice) from None
        return {text: Failure(reason)}

    def _request(self, text: str) -> str:
        """The body of the reply. A parameter that the server turns down is not sent again."""
        optional = self._optional
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                model=self._endpoint.model, messages=prompt.messages(text), **optional
            )
        except self._openai.APIStatusError as error:
            if (accepted := _without_refused(optional, error.response)) == optional:
                raise
            self._optional = accepted
            return self._request(text)
        return str(reply.text)

    def _take_turn(self, request: object) -> None:
        """Before every attempt. The client has no limit on the rate, and no way to be stopped."""
        if rate := self._endpoint.requests_per_minute:
            with self._turn:
                self._stopped.wait(max(0, self._next_turn - time.monotonic()))
                self._next_turn = time.monotonic() + 60 / rate
        if self._stopped.is_set():
            raise _Stopped

    def _drop_other_keys(self, request: Any) -> None:
        """The client adds OPENAI_CUSTOM_HEADERS, which may hold the key of another host."""
        for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
            request.headers.pop(line.partition(":")[0].strip(), None)
        request.headers["Authorization"] = f"Bearer {self._client.api_key}"

    def _describe(self, error: Any) -> str:
        status = f"the server answered {error.status_code}"
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        message = str(body or "").replace(self._key, "[key]") if self._key else str(body or "")
        # Servers quote a part of the key when they refuse it.
        if error.status_code in (401, 403) or re.search(r"(?i)api.key", message):
            return f"{status}, which may be about {_KEY_VARIABLE}"
        return f"{status} ({message[:200]!r})" if message else status

    def _stop(self, reason: str, advice: str) -> RFairError:
        self.give_up()
        return RFairError(f"Cannot use {self._endpoint.url}: {reason}. {advice}")


def _advice(status: int) -> str | None:
    """What to do, if a status that has outlasted the retries is not about the one text."""
    if status == 401:
        return "Check the key."
    if status in (402, 429):
        return (
            "Check the account's quota, or set requests_per_minute (--infer-requests-per-minute), "
            "and run it again."
        )
    if status < 400 or status in (404, 405):
        return "Check the model's name, and the URL, which usually ends in /v1."
    return None


def _without_refused(optional: dict[str, Any], refusal: Any) -> dict[str, Any]:
    """The parameters less those that the refusal names. JSON mode stands in for a schema."""
    accepted = dict(optional)
    if refusal.status_code in (400, 422, 500, 501):
        if "temperature" in refusal.text:
            accepted.pop("temperature", None)
        is_format = re.search(
            r"(?i)response.format|json.(schema|object|mode)|structured.output", refusal.text
        )
        if is_format and accepted.pop("response_format", None) == prompt.RESPONSE_FORMAT:
            accepted["response_format"] = prompt.JSON_MODE
    return accepted


def _key_from_environment() -> str:
    key = os.environ.get(_KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise RFairError(f"{_KEY_VARIABLE} holds characters that no key has. Set it again.")
    return key


def _require_plain_url(url: str) -> None:
    """The URL is stored and shown, so it must hold no secret. Nor do these messages quote it."""
    if re.search(r"[@?#]", url):
        raise RFairError(
            f"endpoint must have no user, password or query. Put the key in {_KEY_VARIABLE}."
        )
    with suppress(ValueError):  # From a host or port that is malformed.
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if is_whole and url.isprintable() and " " not in url:
            return
    raise RFairError("endpoint must be a base URL, such as http://localhost:8080/v1.")
