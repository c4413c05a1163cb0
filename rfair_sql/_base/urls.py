"""Tells a URL from a path, and keeps the credentials in one out of all that is stored or shown.

By patterns, as `urllib.parse` finds no URL inside a message, and would leave in the path a password
that holds a slash, as AWS's keys do.
"""

import re

_URL = re.compile(r"\w[\w+]+://")
# A password may hold a slash. Without one, only HTTP's user is a secret: Azure's is a container.
_USER = re.compile(
    r"(?<=://)[^\s/:@]*:(?!\d+/)[^\s@]*@(?:[^\s/@]*@)*|(?<=://)[^\s/]*@(?![^/]*\.core\.)"
)
# Outside HTTP, a question mark that no key=value follows is a glob's.
_QUERY = re.compile(r"(?i)(https?://[^?\n]*?|://[^?\n]*?(?=\?\w+=))\?[^\s'\"]*[^\s'\".,:)]")


def is_url(source: object) -> bool:
    return isinstance(source, str) and bool(_URL.match(source))


def without_credentials(text: str) -> str:
    """The text, with the user, password and query string taken out of each URL in it."""
    return _QUERY.sub(r"\1", _USER.sub("", text))
