"""The form of request that a server takes, learnt from what it turns down."""

import re
from dataclasses import dataclass
from typing import Any

from rfair_sql._infer import prompt

_FORMATS = (prompt.RESPONSE_FORMAT, prompt.JSON_MODE)
_ABOUT_FORMAT = re.compile(r"(?i)response.format|json.(schema|object|mode)|structured.output")
_ABOUT_ROLES = re.compile(
    r"(?i)(system|developer)\W{1,3}(role|message|prompt|instruction)|\broles?\b"
)


@dataclass(frozen=True)
class Dialect:
    has_temperature: bool = True
    has_system_role: bool = True
    formats: tuple[object, ...] = _FORMATS
    """Those not yet turned down, the best first."""

    def parameters(self, text: str) -> dict[str, Any]:
        messages = prompt.messages(text, has_system_role=self.has_system_role)
        parameters: dict[str, Any] = {"messages": messages}
        if self.has_temperature:
            parameters["temperature"] = 0
        if self.formats:
            parameters["response_format"] = self.formats[0]
        return parameters

    def after(self, status: int, refusal: str) -> "Dialect":
        """This one, less what a refusal names."""
        if status not in (400, 422, 500, 501):
            return self
        return Dialect(
            has_temperature=self.has_temperature and "temperature" not in refusal,
            has_system_role=self.has_system_role and not _ABOUT_ROLES.search(refusal),
            formats=self.formats[1:] if _ABOUT_FORMAT.search(refusal) else self.formats,
        )
