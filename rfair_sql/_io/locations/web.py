"""How files are asked of an HTTP server: by which route, how patiently and how often."""

import logging
import string
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from rfair_sql._base.urls import hide_in_log, is_loopback

_Result = TypeVar("_Result")

_CONNECT_SECONDS = 30
_SILENT_SECONDS = 300
_PAUSES = (0.5, 2, 8)
_LONGEST_PAUSE = 60
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)

logging.getLogger("fsspec.http").addFilter(hide_in_log)


def options(url: str) -> dict[str, Any]:
    """For fsspec. A signature covers a URL as it is written, and so does one in a redirect."""
    # Only silence ends a download. By default, aiohttp ends any after five minutes.
    timeout = aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS)
    client = {"timeout": timeout, "requote_redirect_url": False, "request_class": _Request}
    return {"encoded": "?" in url, "client_kwargs": client}


class _Request(aiohttp.ClientRequest):
    """Made anew for each redirect. `trust_env` would proxy loopback, and send .netrc's logins."""

    def __init__(self, method: str, url: URL, **settings: Any) -> None:
        # Only what no request can hold is quoted: spaces, and letters outside ASCII.
        target = quote(url.raw_path_qs, safe=string.punctuation, errors="surrogateescape")
        url = URL(f"{URL(str(url.origin()))}{target}", encoded=True)
        settings["proxy"] = _proxy_for(url)
        super().__init__(method, url, **settings)


def _proxy_for(url: URL) -> URL | None:
    host, proxy = url.host or "", getproxies().get(url.scheme)
    if not proxy or is_loopback(host) or proxy_bypass(f"{host}:{url.port}"):
        return None
    return URL(proxy if "://" in proxy else f"http://{proxy}")


def patiently(ask: Callable[[], _Result]) -> _Result:
    """Asks again after a busy server's answer or a dropped connection."""
    for pause in _PAUSES:
        try:
            return ask()
        except (aiohttp.ClientError, FileNotFoundError) as error:
            if not _may_pass(cause := _cause(error)):
                raise
            wish = (getattr(cause, "headers", None) or {}).get("Retry-After", "")
            time.sleep(min(int(wish), _LONGEST_PAUSE) if wish.isdecimal() else pause)
    return ask()


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, aiohttp.ClientResponseError):
        return error.status in _PASSING_STATUSES
    dropped = (aiohttp.ClientPayloadError, aiohttp.ServerDisconnectedError, aiohttp.ClientOSError)
    return isinstance(error, dropped) and not isinstance(error, aiohttp.ClientConnectorError)


def fault(error: BaseException) -> str | None:
    """In words that quote no URL, where the library's would."""
    match cause := _cause(error):
        case aiohttp.TooManyRedirects():
            return "its redirects do not end"
        case aiohttp.ClientResponseError():
            return f"the server answers {cause.status} {cause.message}"
        case FileNotFoundError():
            return "the server answers 404 Not Found"
        case TimeoutError():
            return "the server has stopped answering"
        case aiohttp.InvalidURL() | aiohttp.NonHttpUrlClientError():
            return "it is no valid URL, or redirects to one that is not"
    return None


def _cause(error: BaseException) -> BaseException:
    """To fsspec, any fault in asking for a size is a missing file."""
    return error.__cause__ or error if isinstance(error, FileNotFoundError) else error
