"""Tells a URL from a path, and keeps the credentials in one out of all that is stored or shown.

By patterns, as `urllib.parse` finds no URL inside a message, and would leave in the path a password
that holds a slash, as AWS's keys do.
"""

import logging
import re
import socket
from ipaddress import ip_address

_URL = re.compile(r"(\w+::)*\w[\w+]+://")
_PARAMETER = r"[\w.%-]+(?:=|%3D)"
_HOST = r"(?:localhost|[\w-]+[.:][\w.:-]+)/"
_USER = re.compile(
    rf"""(?isx)
    (?<=://) [^/:?\[]* : (?!\d+[/?\#] | :\w+://) [^@]* @  # A password may hold any character,
        (?: (?![^@]*\?{_PARAMETER}) (?!{_HOST}) [^@]* @ )*  # an at sign too.
    | (?<=://) [^/?]* @ (?![^/]*\.(?:core|fabric)\.)  # A token, unless Azure's container.
    | (?<=%3A%2F%2F) (?:(?!%2F)[^/?])* %40
    """
)
# Outside HTTP, a question mark that no key=value follows is a glob's, and # is part of a name.
_QUERY = re.compile(rf"(?is)(?:\?|%3F){_PARAMETER}.*")
_WEB_QUERY = re.compile(r"(?is)(https?://.*?)(?:[?#]|;\w+=).*")
_IN_TEXT = re.compile(
    rf"""(?ix)
    (?<=(['"])) [\w+:]+:// (?: \1\1 | \\. | (?!\1[.,:;)\]}}]*(?:\s|$)) . )*  # To the closing quote.
    | \b[\w+]{{2,20}} (?:://|%3A%2F%2F)
        (?: [^?\n]*\?(?={_PARAMETER}) )? \S*  # A path may have spaces,
        (?: [ ]\S*&{_PARAMETER}\S* )* (?<![.,:;)'"])  # and so may a query.
    """
)


def is_url(source: object) -> bool:
    return isinstance(source, str) and bool(_URL.match(source))


def is_loopback(host: str) -> bool:
    """Whether the host is this machine, so that no proxy may see what is sent to it."""
    if host.removesuffix(".").rpartition(".")[2] == "localhost":
        return True
    try:  # This reads short forms such as 127.1, and looks no name up.
        found = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
    except (OSError, UnicodeError):
        return False
    address = ip_address(found[0][4][0])
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def without_credentials(text: str, *, is_message: bool = False) -> str:
    """The text, with the user, password, query string and fragment taken out of each URL in it.

    A text that starts with a URL is that URL to its end, unless `is_message`. Inside other text the
    end is a guess, so pass a URL through here before it goes into any.
    """
    if is_url(text) and not is_message:
        return _public(text)
    return _IN_TEXT.sub(lambda url: _public(url[0]), text)


def _public(url: str) -> str:
    return _QUERY.sub("", _WEB_QUERY.sub(r"\1", _USER.sub("", url)))


def hide_in_log(record: logging.LogRecord) -> bool:
    """A logger's filter. A traceback may quote a URL, so that goes."""
    if isinstance(record.args, tuple):
        record.args = tuple(
            without_credentials(str(each)) if "://" in str(each) else each for each in record.args
        )
    record.msg, record.exc_info = without_credentials(str(record.msg)), None
    return True
