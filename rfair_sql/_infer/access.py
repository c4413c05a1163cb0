"""Which key an endpoint may see, and whether a proxy may see its texts."""

import os
import re
import ssl
from typing import Any
from urllib.parse import urlsplit

from rfair_sql._base.errors import RFairError
from rfair_sql._base.urls import is_loopback

KEY_OPTION = "key_variable (--infer-key-variable)"
_OPENAI = re.compile(r"(?ai)https://api\.openai\.com(:443)?(/.*)?")
_OPENAI_VARIABLE = "OPENAI_API_KEY"
_OPENAI_HEADERS = ("OpenAI-Organization", "OpenAI-Project")


class Access:
    """OpenAI's variables go to OpenAI. Another server gets only the variable that is named."""

    def __init__(self, url: str, key_variable: str | None) -> None:
        self._url, self._is_openai = url, bool(_OPENAI.fullmatch(url))
        self._variable = key_variable or (_OPENAI_VARIABLE if self._is_openai else "")
        self._key = os.environ.get(self._variable, "").strip()
        if key_variable is not None and not self._key:
            # The name is not quoted, as it may be the key itself.
            raise RFairError(
                f"{KEY_OPTION} names a variable that is empty or not set. "
                "Give its name, such as MY_API_KEY, with no $ before it."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise RFairError(f"{self._variable} holds characters that no key has. Set it again.")

    @property
    def route(self) -> dict[str, Any]:
        """Options of the HTTP client."""
        if not is_loopback(urlsplit(self._url).hostname or ""):
            return {}
        # Without the environment the client would miss SSL_CERT_FILE, which this context reads.
        return {"trust_env": False, "verify": ssl.create_default_context()}

    @property
    def advice(self) -> str:
        """What to do if the server wants another key."""
        if self._variable:
            return f"Check the key in {self._variable}."
        return (
            "No key was sent. If the server needs one, put it in an environment variable, "
            f"and name that with {KEY_OPTION}."
        )

    def sign(self, request: Any) -> None:
        """Replaces what the client took from the environment, which may be for another host."""
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        foreign = [line.partition(":")[0].strip() for line in custom]
        for name in *foreign, *(() if self._is_openai else _OPENAI_HEADERS):
            request.headers.pop(name, None)
        request.headers["Authorization"] = f"Bearer {self._key or 'none'}"

    def without_key(self, text: str) -> str:
        """Servers quote a key that they refuse: whole, or one of its ends beside a mask."""
        if not self._key:
            return text
        signs = self._key[:4], self._key[-4:], "***"
        words = text.replace(self._key, "[key]").split()
        return " ".join("[key]" if any(sign in word for sign in signs) else word for word in words)
