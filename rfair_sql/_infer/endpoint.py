"""Sentiment from a language model behind an OpenAI-compatible endpoint."""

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
from rfair_sql._infer.access import KEY_OPTION, Access
from rfair_sql._infer.classifier import Classifier, Failure, Outcomes, import_extra
from rfair_sql._infer.dialect import Dialect
from rfair_sql._options.inferring import CONCURRENCY, TIMEOUT

_RETRIES = 5
_INVALID_REPLIES = 3
_PLAIN_REVIEW = "It works well."

_Answer = Future[dict[str, str | Failure]]


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    url: str
    model: str
    key_variable: str | None = None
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
    access = Access(endpoint.url, endpoint.key_variable)

    def label(texts: Sequence[str]) -> Outcomes:
        # The pool ends first: a thread whose socket is closed under it waits out its time-out.
        with (
            closing(_Client(endpoint, access)) as client,
            ThreadPoolExecutor(endpoint.concurrency) as pool,
        ):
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
    def __init__(self, endpoint: Endpoint, access: Access) -> None:
        self._openai = import_extra("openai", extra="llm", packages="openai")
        self._endpoint, self._access, self._dialect = endpoint, access, Dialect()
        self._stopped, self._turn = threading.Event(), threading.Lock()
        self._checking = threading.Lock()
        self._next_turn = 0.0
        self._client = self._openai.OpenAI(
            base_url=endpoint.url,
            api_key="none",  # The client insists on one. Each request gets its key from `sign`.
            timeout=endpoint.timeout,
            max_retries=_RETRIES,
            http_client=self._openai.DefaultHttpxClient(
                follow_redirects=False,  # Neither the text nor the key may go to another host.
                event_hooks={"request": [self._take_turn, access.sign]},
                **access.route,
            ),
        )

    def give_up(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self._client.close()

    def answer(self, text: str) -> dict[str, str | Failure]:
        """The outcome for a text, or nothing once the run has stopped."""
        try:
            return {text: self._outcome(text)}
        except _Stopped:
            return {}

    def _outcome(self, text: str) -> str | Failure:
        try:
            for _ in range(_INVALID_REPLIES):
                if label := prompt.label_in(self._request(text, self._dialect)):
                    return label
            return Failure("the reply was not positive, neutral or negative")
        except self._openai.APIStatusError as error:
            if error.status_code < 400 or error.status_code in (401, 402, 404, 405, 429):
                raise self._refused(error) from None
            status, failure = error.status_code, Failure(self._describe(error))
        except self._openai.APITimeoutError:
            return Failure(f"no reply came within the timeout of {self._endpoint.timeout:g} s")
        except self._openai.APIConnectionError:
            advice = "Check the URL, and that the server is up."
            raise self._stop("the connection failed", advice) from None
        if status < 500:
            self._require_other_texts_taken()
        return failure

    def _request(self, text: str, dialect: Dialect) -> str:
        """The body of the reply. A plainer dialect is kept only once it has helped."""
        try:
            reply = self._client.chat.completions.with_raw_response.create(
                model=self._endpoint.model, **dialect.parameters(text)
            )
        except self._openai.APIStatusError as error:
            if (plainer := dialect.after(error.status_code, error.response.text)) == dialect:
                raise
        else:
            self._dialect = dialect
            return str(reply.text)
        # Within `except`, the client would log the refusal, which may quote the key.
        return self._request(text, plainer)

    def _require_other_texts_taken(self) -> None:
        """A wrong model and a filtered text share a status, and each server has its own words."""
        with self._checking, suppress(self._openai.APIError):
            try:
                self._request(_PLAIN_REVIEW, self._dialect)
            except self._openai.APIStatusError as error:
                if error.status_code < 500:
                    raise self._refused(error) from None

    def _take_turn(self, request: object) -> None:
        """Before every attempt. The client has no limit on the rate, and no way to be stopped."""
        if rate := self._endpoint.requests_per_minute:
            with self._turn:
                self._stopped.wait(max(0, self._next_turn - time.monotonic()))
                self._next_turn = time.monotonic() + 60 / rate
        if self._stopped.is_set():
            raise _Stopped

    def _describe(self, error: Any) -> str:
        status = f"the server answered {error.status_code}"
        body = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        message = self._access.without_key(str(body or ""))
        return f"{status} ({message[:200]!r})" if message else status

    def _refused(self, error: Any) -> RFairError:
        """For a status that has outlasted the retries, and is not about one text."""
        if error.status_code in (402, 429):
            advice = (
                "Check the account's quota, or set requests_per_minute "
                "(--infer-requests-per-minute), and run it again."
            )
        elif error.status_code in (401, 403) or re.search(r"(?i)api.key", error.response.text):
            advice = self._access.advice
        else:
            advice = "Check the model's name, and the URL, which usually ends in /v1."
        return self._stop(self._describe(error), advice)

    def _stop(self, reason: str, advice: str) -> RFairError:
        self.give_up()
        return RFairError(f"Cannot use {self._endpoint.url}: {reason}. {advice}")


def _require_plain_url(url: str) -> None:
    """The URL is stored and shown, so it must hold no secret. Nor do these messages quote it."""
    if re.search(r"[@?#]", url):
        raise RFairError(
            "endpoint must have no user, password or query. Put the key in an environment "
            f"variable, and name that with {KEY_OPTION}."
        )
    with suppress(ValueError):  # From a host or port that is malformed.
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if is_whole and url.isprintable() and " " not in url:
            return
    raise RFairError("endpoint must be a base URL, such as http://localhost:8080/v1.")
