"""Sentiment from a language model behind an OpenAI-compatible endpoint."""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

from rfair_sql._base.checks import require_count
from rfair_sql._base.errors import RFairError
from rfair_sql._infer import prompt
from rfair_sql._infer.classifier import Classifier, Failure, Outcomes, import_extra
from rfair_sql._infer.pacing import Pacer
from rfair_sql._infer.refusals import Refusal
from rfair_sql._options.inferring import CONCURRENCY, TIMEOUT

_KEY_VARIABLE = "OPENAI_API_KEY"
_RETRIES = 5
_INVALID_REPLIES = 3
_PAUSE_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 600
_HARMLESS_TEXT = "neutral"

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
        self._pacer = Pacer(endpoint.requests_per_minute)
        self._optional: dict[str, Any] = {
            "temperature": 0,
            "response_format": prompt.RESPONSE_FORMAT,
        }
        self._is_admitted = False
        self._client = self._openai.OpenAI(
            base_url=endpoint.url,
            api_key=self._key or "none",  # The client insists on a key; local servers need none.
            timeout=endpoint.timeout,
            max_retries=_RETRIES,
            http_client=self._openai.DefaultHttpxClient(
                follow_redirects=False,  # It would send the text where the user did not say.
                event_hooks={"request": [self._take_turn], "response": [self._pace]},
            ),
        )

    def give_up(self) -> None:
        self._pacer.stopped.set()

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
            refusal = _refusal_in(error)
            reason = self._describe(refusal)
            if advice := _hopeless(refusal) or self._barred(refusal):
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
            if (accepted := _without_refused(optional, _refusal_in(error))) == optional:
                raise
            self._optional = accepted
            return self._request(text)
        self._is_admitted = True
        return str(reply.text)

    def _barred(self, refusal: Refusal) -> str | None:
        """A 403 may be for the key, or a filter's for one text. A harmless text tells which."""
        if refusal.status != 403 or refusal.is_about_the_text or self._is_admitted:
            return None
        try:
            self._request(_HARMLESS_TEXT)
        except self._openai.APIStatusError as error:
            return f"Check {_KEY_VARIABLE}." if error.status_code in (401, 403) else None
        except (self._openai.APIConnectionError, _Stopped):
            pass
        return None

    def _take_turn(self, request: Any) -> None:
        if not self._pacer.wait_for_turn():
            raise _Stopped

    def _pace(self, response: Any) -> None:
        """The client would hold back one thread, and a 429 is meant for all."""
        response.read()
        if not (refusal := Refusal.of(response)):
            return
        response.status_code = refusal.status
        if _hopeless(refusal) or _without_refused(self._optional, refusal) != self._optional:
            response.headers["x-should-retry"] = "false"
        elif refusal.wait is not None:
            self._pacer.hold(refusal.wait)
            response.headers["retry-after-ms"] = "1"  # The pacer waits, and can be interrupted.
        elif refusal.status == 429:
            self._pacer.hold(_PAUSE_SECONDS)

    def _describe(self, refusal: Refusal) -> str:
        status, message = f"the server answered {refusal.status}", refusal.message
        # Servers quote the key, whole or in part, when they refuse it.
        if refusal.is_about_the_key or refusal.status == 403:
            return status
        message = message.replace(self._key, "[key]") if self._key else message
        return f"{status} ({message[:200]!r})" if message else status

    def _stop(self, reason: str, advice: str) -> RFairError:
        self.give_up()
        return RFairError(f"Cannot use {self._endpoint.url}: {reason}. {advice}")


def _refusal_in(error: Any) -> Refusal:
    refusal = Refusal.of(error.response)
    assert refusal
    return refusal


def _hopeless(refusal: Refusal) -> str | None:
    """What to do, if this refusal means that no text can succeed."""
    if refusal.is_out_of_quota:
        return "Check the account's quota."
    if refusal.is_about_the_key:
        return f"Check {_KEY_VARIABLE}."
    if refusal.status < 400 or refusal.status in (404, 405):
        return "Check the model's name, and the URL, which usually ends in /v1."
    if refusal.wait is not None and refusal.wait > _LONGEST_WAIT_SECONDS:
        return f"It asks to wait {refusal.wait:,.0f} s."
    return None


def _without_refused(optional: dict[str, Any], refusal: Refusal) -> dict[str, Any]:
    """The parameters less those that the refusal names. JSON mode stands in for a schema."""
    accepted = dict(optional)
    if refusal.status in (400, 422, 500, 501):
        if "temperature" in refusal.body:
            accepted.pop("temperature", None)
        is_format = re.search(
            r"(?i)response.format|json.(schema|object|mode)|structured.output", refusal.body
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
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[!-~]*)?", url):
        raise RFairError("endpoint must be a base URL, such as http://localhost:8080/v1.")
